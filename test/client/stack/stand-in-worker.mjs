// Takes the worker's place: it reports how it was started, then waits, or fails on a provider that no machine has.
import { renameSync, writeFileSync } from 'node:fs';

if (process.env.AEB_PROVIDER === 'abacus') {
  console.error('No provider is called abacus.');
  process.exit(2);
}
const { AEB_HOME, AEB_ARTIFACTS, AEB_PROCESSES, DATABASE_URL, TEMPORAL_ADDRESS } = process.env;
const report = `worker-${process.pid}.json`;
writeFileSync(
  `${report}.part`,
  JSON.stringify({ AEB_HOME, AEB_ARTIFACTS, AEB_PROCESSES, DATABASE_URL, TEMPORAL_ADDRESS }),
);
renameSync(`${report}.part`, report);
setInterval(() => {}, 1000);
