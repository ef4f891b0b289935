export { compress } from './compress.js';
export { generation } from './generation.js';
export { run } from './run.js';
