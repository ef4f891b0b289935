# The easy end of every family, on too few tasks for more than a look.
name: smollm2-families
domain: agent
models:
  - { agent: smollm2, truncated: score }
tasks:
  ranges:
    reasoning: { numbers: [1, 3] }
    hidden-profile: { members: 2, options: 3, facts: 1 }
    silo: { level: 1, members: 2 }
    coding: { steps: [1, 2], hidden: 0, banned: 0 }
    reconfiguration: { history: 1, questions: 2 }
  survey: 2
  checks: 0
search:
  {
    generations: 1,
    population: 2,
    firstSamples: 2,
    finalists: 1,
    confirmSamples: 2,
    exclude: [hidden-profile, silo, coding, optimiser, reconfiguration],
  }
