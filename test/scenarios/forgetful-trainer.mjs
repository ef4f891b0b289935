// A trainer that learns nothing: its output is the model named in its first argument.
import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';

const [model, jobPath] = process.argv.slice(2);
const job = JSON.parse(readFileSync(jobPath, 'utf8'));
console.log(JSON.stringify({ event: 'ready', step: job.steps }));
await once(process.stdin.resume(), 'end');
copyFileSync(model, job.output);
console.log(JSON.stringify({ event: 'done', step: job.steps }));
