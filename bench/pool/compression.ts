import { range } from '../../core/collections.js';
import { percent } from '../../core/format.js';
import { accuracyOf, compress } from '../../core/pool/compression/index.js';
import { scoreMatrixOf } from '../../core/pool/compression/matrix.js';
import { predict } from '../../core/pool/compression/predictor.js';
import { predictRow, STAGES, searchSubset } from '../../core/pool/compression/search.js';
import { Random } from '../../core/random.js';
import { target } from '../harness.js';
import { realMatrices, SEEDS, withSpread } from './data.js';
import { meanOf, resultsOf } from './worlds.js';

const SIZE = 50;
const MOST_POINTS = { ARC: 2.35, IFEval: 3.15 };

export async function measureCompression(): Promise<void> {
  for (const { name, rows } of await realMatrices()) {
    const trials = SEEDS.map((seed) => {
      const shuffled = new Random(seed, name, 'split').shuffled(rows);
      const [seen, unseen] = [
        shuffled.slice(0, Math.round(0.7 * rows.length)),
        shuffled.slice(Math.round(0.7 * rows.length)),
      ];
      const actual = unseen.map(meanOf);
      const { items, predictor, heldOut, stage } = compress(scoreMatrixOf(resultsOf(seen), SIZE), { size: SIZE, seed });
      const predicted = unseen.map((row) =>
        predict(
          predictor,
          items.map((item) => row[Number(item.slice(1))]),
        ),
      );
      const { subsets } = searchSubset(
        seen,
        rows[0].map(() => null),
        SIZE,
        seed,
      );
      return {
        ...accuracyOf(actual, predicted),
        stage,
        quoted: heldOut.rmse,
        covered: meanOf(
          range(actual.length).map((i) => Number(Math.abs(predicted[i] - actual[i]) <= predictor.radius)),
        ),
        errorOf: (other: keyof typeof subsets): number =>
          accuracyOf(
            actual,
            unseen.map((row) => predictRow(subsets[other], row)),
          ).rmse,
      };
    });
    const inPoints = (pick: (trial: (typeof trials)[number]) => number): string =>
      withSpread(
        trials.map((trial) => 100 * pick(trial)),
        2,
      );
    const most = MOST_POINTS[name];
    target(
      `${name}, ${SIZE} samples: RMSE of at most ${most} points`,
      inPoints(({ rmse }) => rmse),
      100 * meanOf(trials.map(({ rmse }) => rmse)) <= most,
    );
    const lines = [
      (['random', ...STAGES] as const)
        .map((stage) => `${stage} ${inPoints(({ errorOf }) => errorOf(stage))}`)
        .join(', '),
      `kept: ${trials.map(({ stage }) => stage).join(', ')}; the error that it quoted: ${inPoints(({ quoted }) => quoted)}`,
      `tau ${withSpread(trials.map(({ tau }) => tau ?? 0))}, rank within 5%: ${percent(meanOf(trials.map(({ rankKept }) => rankKept)))}, ` +
        `intervals cover ${percent(meanOf(trials.map(({ covered }) => covered)))}`,
    ];
    for (const line of lines) console.log(`        ${line}`);
  }
}
