export { compress } from '../pool/workflow.js';
export { generation } from './generation.js';
export { run } from './run.js';
