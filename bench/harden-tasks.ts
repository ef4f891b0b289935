// A segmenter and a detector against their hardened forms, under fresh challenges on held-out photos.
// The budgets are far below the defaults, so that each model takes about six minutes on two cores.
// Usage: npm run bench -- harden-tasks DATA_FOLDER [--models DeepLab,YOLOX] [--epochs 12] [--queries 600]
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { RunResult } from '../core/result/schema.js';
import type { Estimate } from '../core/statistics/index.js';
import { duration, percent } from '../core/util/format.js';
import { table } from '../system/terminal.js';
import { dataFolder, goal, onFreshStack } from './harness.js';

const { values: flags } = parseArgs({
  allowPositionals: true,
  options: {
    models: { type: 'string', default: 'DeepLab,YOLOX' },
    epochs: { type: 'string', default: '12' },
    queries: { type: 'string', default: '600' },
  },
});

const BUDGETS = {
  harden: { rounds: 1, epochsPerRound: Number(flags.epochs), controls: [] },
  search: { queries: Number(flags.queries), population: 12, finalists: 4, curveQueries: 0 },
  evaluation: { corruptions: false, attackSamples: 0 },
};

type Split = (folder: string) => Promise<{ train: string; test: string }>;

/** Every other photo trains. */
const splitMasks: Split = async (folder) => {
  const source = join(dataFolder, 'segmentation');
  const [header, ...pairs] = (await readFile(join(source, 'pairs.csv'), 'utf8')).trim().split(/\r?\n/);
  const rows = pairs.map((pair) => pair.replace(/[^,]+/g, (file) => `"${join(source, file)}"`));
  const files = { train: join(folder, 'train.csv'), test: join(folder, 'test.csv') };
  for (const [half, file] of Object.values(files).entries())
    await writeFile(file, [header, ...rows.filter((_, place) => place % 2 === half)].join('\n'));
  await cp(join(source, 'classes.txt'), join(folder, 'classes.txt'));
  return files;
};

/** Likewise. The photos that train go without their labels. */
const splitBoxes: Split = async (folder) => {
  const source = join(dataFolder, 'detection');
  const [train, test] = [join(folder, 'train'), join(folder, 'test')];
  for (const [place, name] of (await readdir(join(source, 'images'))).sort().entries()) {
    const files = [join('images', name), join('labels', name.replace(/\.\w+$/, '.txt'))];
    if (place % 2 === 0) await cp(join(source, files[0]), join(train, name));
    else for (const file of files) await cp(join(source, file), join(test, file));
  }
  await cp(join(source, 'classes.txt'), join(test, 'classes.txt'));
  return { train, test };
};

const SUBJECTS: Record<string, { task: string; file: string; metric: string; split: Split }> = {
  DeepLab: { task: 'segmentation', file: 'deeplabv3_mnv2_257.onnx', metric: 'miou', split: splitMasks },
  YOLOX: { task: 'detection', file: 'models/yolox_nano.onnx', metric: 'map50', split: splitBoxes },
};

const points = (share: number): string => (100 * share).toFixed(1);
const inPoints = (difference: Estimate | null): string =>
  difference ? `${points(difference.value)} points (${points(difference.low)} to ${points(difference.high)})` : 'n/a';

function summarise(name: string, { models, comparisons: [compared] }: RunResult): void {
  const { task, metric } = SUBJECTS[name];
  const rows = models.map((model) => [
    model.group,
    model.metrics?.[metric]?.toFixed(4) ?? 'n/a',
    ...[model.evaluation?.accuracy?.value, model.robustAccuracy, model.freshFlipRate].map((each) =>
      percent(each ?? NaN),
    ),
  ]);
  console.log(table([['', metric, 'clean', 'robust', 'worst flip rate'], ...rows], '  '));
  // A model that finds less when clean also has less to lose, so fewer flips alone show nothing.
  const losesLess = (compared?.freshFlipRate?.value ?? 0) < 0 && (compared?.robustAccuracy?.value ?? 0) > 0;
  const measured = compared
    ? `worst flip rate ${inPoints(compared.freshFlipRate)}, robust accuracy ${inPoints(compared.robustAccuracy)}: ${compared.outcome}`
    : 'the round was rolled back';
  if (task === 'detection') console.log(`Hardened less original: ${measured}`);
  else goal(`hardened ${name} loses less under fresh challenges`, measured, losesLess);
}

console.log(`Reduced budgets, without controls, curves or the outside suite: ${JSON.stringify(BUDGETS)}`);
await onFreshStack(async (timed) => {
  for (const name of flags.models.split(',')) {
    const { task, file, split } = SUBJECTS[name];
    const folder = await mkdtemp(join(tmpdir(), 'aeb-split-'));
    try {
      const config = { task, data: await split(folder), ...BUDGETS };
      const { result, seconds } = await timed({ config, models: [join(dataFolder, task, file)] });
      console.log(`\n${name}, in ${duration(seconds)}:`);
      summarise(name, result);
    } finally {
      await rm(folder, { recursive: true });
    }
  }
});
