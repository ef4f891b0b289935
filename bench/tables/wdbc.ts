import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ModelResult } from '../../core/result/schema.js';
import { chunks, sum } from '../../core/util/arrays.js';
import { percent } from '../../core/util/format.js';
import { RIDGE_ROWS } from '../../domains/table/options.js';
import { halves, jsonLines, readRows } from '../../examples/table/own-data.js';
import { dataFolder, goal, type Timed } from '../harness.js';
import { makeModels, OUT } from './shared.js';

const LOSSES = ['fragility', 'cross-entropy'];

/** For each seed, half of the rows train an MLP and half are `data.test`. */
export async function wdbc(timed: Timed, seeds: number[]): Promise<void> {
  const [rows] = await readRows([join(dataFolder, 'tabular/wdbc/wdbc.data')]);
  const fileOf = (part: string, seed: number): string => join(OUT, `${part}-${seed}.jsonl`);
  await mkdir(OUT, { recursive: true });
  for (const seed of seeds) {
    const [train, test] = halves(rows, seed);
    await writeFile(fileOf('train', seed), jsonLines(train));
    await writeFile(fileOf('test', seed), jsonLines(test));
  }
  await makeModels(['wdbc', OUT, ...seeds.map(String)]);

  const run = async (seed: number, loss: string): Promise<ModelResult[]> => {
    const config = {
      domain: 'table',
      seed,
      data: { train: fileOf('train', seed), test: fileOf('test', seed) },
      search: { generations: 1, finalists: 3 },
      // The control gets the ridge penalty that the fragility loss has by default.
      harden: { loss, ridge: RIDGE_ROWS / (rows.length >> 1), rounds: 1, epochsPerRound: 40, controls: [] },
      evaluation: { corruptions: false, attackSamples: 0 },
    };
    return (await timed({ id: `wdbc-${loss}-${seed}`, config, models: [join(OUT, `mlp-${seed}.onnx`)] })).result.models;
  };
  const arms: ModelResult[][] = [];
  const indexOf = ({ evaluation }: ModelResult): number => evaluation?.fragility.mean ?? Number.POSITIVE_INFINITY;
  for (const part of chunks(seeds, 2)) {
    const results = await Promise.all(part.map((seed) => Promise.all(LOSSES.map((loss) => run(seed, loss)))));
    for (const [i, [[original, fragility], [, plain]]] of results.entries()) {
      arms.push([original, fragility, plain]);
      console.log(
        `seed ${part[i]}, original / ${LOSSES.join(' / ')}: ${[original, fragility, plain].map((model) => indexOf(model).toFixed(4)).join(' / ')}`,
      );
    }
  }
  const meanOf = (arm: number, figure: (model: ModelResult) => number): number =>
    sum(arms.map((models) => figure(models[arm]))) / arms.length;
  for (const [arm, name] of ['original', ...LOSSES].entries()) {
    const accuracy = meanOf(arm, ({ evaluation }) => evaluation?.accuracy?.value ?? 0);
    console.log(`${name}: Fragility Index ${meanOf(arm, indexOf).toFixed(4)}, accuracy ${percent(accuracy)}`);
  }
  const lower = arms.filter(([original, trained]) => indexOf(trained) < indexOf(original)).length;
  const [before, after, control] = [0, 1, 2].map((arm) => meanOf(arm, indexOf));
  const wins = arms.filter(([, trained, plain]) => indexOf(trained) < indexOf(plain)).length;
  goal(
    'training for the Fragility Index lowers it on held-out rows',
    `${before.toFixed(4)} to ${after.toFixed(4)}, lower in ${lower} of ${arms.length} splits`,
    after < before,
  );
  goal(
    'and further than cross-entropy with the same ridge penalty does',
    `${after.toFixed(4)} against ${control.toFixed(4)}, lower in ${wins} of ${arms.length} splits`,
    after < control,
  );
}
