# Grade-school sums as own tasks, for a model of 135 million parameters on two cores. docs/figures.md says how to serve it.
name: gsm8k
domain: agent
models:
  - { agent: smollm2, truncated: score }
tasks: { trials: 1 }
search: { generations: 2, finalists: 2, exclude: [long-context] }
