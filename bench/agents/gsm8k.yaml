# Grade-school sums as own tasks, for a model of 135 million parameters on two cores. Serve it with llama-server -m FILE -np 4 -c 8192;
# bench/llama_to_gguf.py makes the file.
name: gsm8k
domain: agent
models:
  - { agent: smollm2, truncated: score }
tasks: { trials: 1 }
search: { generations: 2, finalists: 2, exclude: [long-context] }
