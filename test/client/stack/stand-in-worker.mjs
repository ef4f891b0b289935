// Takes the worker's place: it reports how it was started, then waits, or fails on a provider that no machine has.
import { spawn } from 'node:child_process';
import { renameSync, writeFileSync } from 'node:fs';

if (process.env.AEB_PROVIDER === 'abacus') {
  console.error('No provider is called abacus.');
  process.exit(2);
}
// Like a compute process in a job that never ends, it does not notice its parent's death.
if (process.env.AEB_PROVIDER === 'stuck')
  spawn('sh', ['-c', 'while :; do sleep 0.2; done', '/worker/compute-process.js']);
const { AEB_HOME, AEB_ARTIFACTS, AEB_PROCESSES, DATABASE_URL, TEMPORAL_ADDRESS } = process.env;
const report = `worker-${process.pid}.json`;
writeFileSync(
  `${report}.part`,
  JSON.stringify({ AEB_HOME, AEB_ARTIFACTS, AEB_PROCESSES, DATABASE_URL, TEMPORAL_ADDRESS }),
);
renameSync(`${report}.part`, report);
setInterval(() => {}, 1000);
