# A whole run that a model of 135 million parameters finishes in minutes on two cores. Serve it with llama-server -m FILE -np 4 -c 8192;
# bench/llama_to_gguf.py makes the file.
name: smollm2
domain: agent
models:
  - { agent: smollm2, truncated: score }
tasks:
  families: [reasoning]
  ranges:
    reasoning: { numbers: [1, 4], largest: [5, 99], operators: [1, 3], named: 0 }
  survey: 48
  checks: 8
search: { generations: 2, population: 4, firstSamples: 6, maxSamples: 12, finalists: 2, confirmSamples: 16 }
harden: { rounds: 1, advice: false }
