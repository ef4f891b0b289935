// How long `aeb --help` takes, against Node starting with nothing to do.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { range } from '../core/util/arrays.js';
import { packagePath } from '../system/package.js';

const RUNS = 21;
const TARGET_MS = 300;

function medianMs(args: string[]): number {
  const times = range(RUNS).map(() => {
    const started = performance.now();
    if (spawnSync(process.execPath, args).status !== 0) throw new Error(`node ${args.join(' ')} failed.`);
    return performance.now() - started;
  });
  return Math.round(times.sort((a, b) => a - b)[RUNS >> 1]);
}

const figures = {
  helpMs: medianMs([packagePath('dist', 'client', 'bin.js'), '--help']),
  bareNodeMs: medianMs(['--eval', '']),
  targetMs: TARGET_MS,
  machine: `${cpus()[0]?.model}, Node ${process.versions.node}`,
};
mkdirSync(packagePath('bench', 'out'), { recursive: true });
writeFileSync(packagePath('bench', 'out', 'help-time.json'), JSON.stringify(figures, null, 2));
console.log(
  `aeb --help: ${figures.helpMs} ms (target ${TARGET_MS}), bare Node: ${figures.bareNodeMs} ms. Median of ${RUNS} on ${figures.machine}.`,
);
if (figures.helpMs >= TARGET_MS) process.exitCode = 1;
