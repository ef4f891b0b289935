// The entry of the workflow bundle.
export { agentRound, agentRun, agentSearch } from '../agents/workflow.js';
export { compress } from '../pool/workflow.js';
export { evaluation } from '../workflows/evaluation.js';
export { generation } from '../workflows/generation.js';
export { nightly } from '../workflows/nightly.js';
export { round } from '../workflows/round.js';
export { run } from '../workflows/run.js';
export { search } from '../workflows/search.js';
