import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Random } from '../../core/util/random.js';
import { packagePath } from '../../system/package.js';
import { goal } from '../harness.js';
import { type Rows, simulatedItems, simulatedOrders, strengthsOf, thinned } from './simulated.js';

const [MODELS, SAMPLES] = [400, 10_000];

function wide(rows: Rows): string {
  const lines = rows.map((row, i) =>
    [`m${i}`, ...row.map((value) => (value === null ? '' : Number(value.toFixed(6))))].join(),
  );
  return [['model', ...rows[0].map((_, j) => `s${j}`)].join(), ...lines].join('\n');
}

/** Times whole commands, from the start of the process to its end. */
export function measureSpeed(): void {
  const folder = mkdtempSync(join(tmpdir(), 'aeb-bench-'));
  const env = { ...process.env, AEB_HOME: join(folder, 'home') };
  const aeb = (...args: string[]): number => {
    const started = performance.now();
    execFileSync(process.execPath, [packagePath('dist/client/bin.js'), ...args, '--json'], {
      env,
      cwd: folder,
      maxBuffer: 1e8,
    });
    return (performance.now() - started) / 1000;
  };
  const timed = (what: string, most: number, ...args: string[]): void => {
    const seconds = aeb('pool', ...args);
    goal(`${what} in under ${most} s`, `${seconds.toFixed(1)} s`, seconds < most);
  };
  const random = new Random('speed');
  const { rows } = simulatedItems(MODELS, SAMPLES, 0.4, random);
  const long = rows.slice(0, 1e6 / SAMPLES).flatMap((row, i) => row.map((value, j) => `m${i},s${j},${value}`));
  const files = {
    'complete.csv': wide(rows),
    'gaps.csv': wide(thinned(rows, () => 0.9, random)),
    'numbers.csv': wide(simulatedOrders(strengthsOf(MODELS, random), SAMPLES, random)),
    'long.csv': ['model,sample,value', ...long].join('\n'),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  console.log(`        ${cpus()[0]?.model}, Node ${process.versions.node}`);
  try {
    timed('400 x 10,000 from a file rank', 10, 'rank', 'complete.csv');
    timed('the same with a tenth missing, by plackett-luce', 10, 'rank', 'gaps.csv', '--method', 'plackett-luce');
    timed('400 x 10,000 numbers rank', 10, 'rank', 'numbers.csv');
    aeb('up');
    timed('a million results, one a row, load', 30, 'add', 'long.csv');
    timed('four million, as a matrix, load', 30, 'add', 'complete.csv');
    timed('400 x 10,000 from the pool rank', 10, 'rank', '--source', 'complete');
  } finally {
    aeb('down');
    rmSync(folder, { recursive: true, force: true });
  }
}
