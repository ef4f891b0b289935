// `npm run bench -- regression DATA [SEED...]`: the figures of a regressor and of multi-label models against
// scikit-learn's, and a hardened regressor against its original.
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ModelResult } from '../core/result/schema.js';
import { mean } from '../core/statistics/index.js';
import { percent } from '../core/util/format.js';
import { provideScikit, runPython } from '../examples/table/scikit.js';
import { cacheFolder } from '../system/folders.js';
import { packagePath } from '../system/package.js';
import type { Metrics } from '../tasks/task.js';
import { dataFolder, goal, onFreshStack, outPath, type Timed } from './harness.js';

const OUT = outPath('regression');
const HOUSING = { train: join(OUT, 'housing-train.csv'), test: join(OUT, 'housing-test.csv') };
const EMOTIONS = join(dataFolder, 'multilabel/emotions_test.csv');
/** In dollars. */
const TOLERANCE = 50_000;
/** The exports compute in single precision, and scikit-learn in double. */
const RELATIVE_ERROR = 1e-4;

/** No `task` and no column is given. */
async function compare(timed: Timed, model: string, data: string, wanted: Metrics): Promise<void> {
  const { result } = await timed({ config: { domain: 'table' }, models: [join(OUT, `${model}.onnx`)], data });
  const { metrics } = result.models[0];
  for (const [name, value] of Object.entries(wanted)) {
    const isEqual = Math.abs(metrics[name] / value - 1) < RELATIVE_ERROR;
    goal(
      `${model}, as ${result.task}: ${name} is scikit-learn's ${value.toPrecision(5)}`,
      metrics[name]?.toPrecision(5),
      isEqual,
    );
  }
}

async function harden(timed: Timed, seeds: number[]): Promise<void> {
  const runs: ModelResult[][] = [];
  for (const seed of seeds) {
    const config = { domain: 'table', seed, data: { ...HOUSING, tolerance: TOLERANCE }, harden: true };
    const { result, seconds } = await timed({ config, models: [join(OUT, 'mlp.onnx')] });
    console.log(`seed ${seed}, ${Math.round(seconds)} s, ${result.comparisons[0]?.outcome ?? 'no round was kept'}:`);
    for (const { arm, metrics, freshFlipRate, robustAccuracy } of result.models) {
      const figures = `fresh flips ${percent(freshFlipRate)}, robust accuracy ${percent(robustAccuracy)}`;
      console.log(`  ${arm ?? 'original'}: RMSE ${Math.round(metrics.rmse)}, ${figures}`);
    }
    runs.push(result.models);
  }
  const [before, after] = ['original', 'hardened'].map(
    (group) =>
      mean(runs.map((models) => models.find((each) => each.group === group)?.freshFlipRate ?? Number.NaN)) ?? 0,
  );
  goal(
    'a hardened regressor loses less under fresh challenges',
    `${percent(before)} to ${percent(after)}`,
    after < before,
  );
}

await mkdir(OUT, { recursive: true });
const python = await provideScikit(join(cacheFolder(), 'examples', 'table'), console.error);
await runPython(python, [packagePath('bench', 'regression', 'models.py'), dataFolder, OUT]);
const figures: Record<string, Metrics> = JSON.parse(await readFile(join(OUT, 'figures.json'), 'utf8'));
const seeds = process.argv.slice(3).map(Number);

await onFreshStack(async (timed) => {
  await compare(timed, 'linear', HOUSING.test, figures.housing);
  for (const model of ['one-vs-rest', 'multi-output']) await compare(timed, model, EMOTIONS, figures.emotions);
  await harden(timed, seeds.length > 0 ? seeds : [0]);
});
