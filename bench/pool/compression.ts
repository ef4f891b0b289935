import { percent } from '../../core/util/format.js';
import { Random } from '../../core/util/random.js';
import { type Accuracy, accuracyOf, compress } from '../../pool/compression/index.js';
import { scoreMatrixOf } from '../../pool/compression/matrix.js';
import { predictRow, STAGES, searchSubset } from '../../pool/compression/search.js';
import { goal } from '../harness.js';
import { realMatrices, SEEDS, withSpread } from './data.js';
import { meanOf, resultsOf } from './simulated.js';

const SIZE = 50;
const MOST_POINTS = { ARC: 2.35, IFEval: 3.15 };

const inPoints = (accuracies: Accuracy[]): string =>
  withSpread(
    accuracies.map(({ rmse }) => 100 * rmse),
    2,
  );

export async function measureCompression(): Promise<void> {
  for (const { name, rows } of await realMatrices()) {
    const trials = SEEDS.map((seed) => {
      const shuffled = new Random(seed, name, 'split').shuffled(rows);
      const cut = Math.round(0.7 * rows.length);
      const [seen, unseen] = [shuffled.slice(0, cut), shuffled.slice(cut)];
      const { subsets, kept } = searchSubset(
        seen,
        rows[0].map(() => null),
        SIZE,
        seed,
      );
      const predicted = (stage: keyof typeof subsets): number[] => unseen.map((row) => predictRow(subsets[stage], row));
      return { seed, seen, actual: unseen.map(meanOf), kept, predicted };
    });
    const accuracies = (stage?: 'random' | (typeof STAGES)[number]): Accuracy[] =>
      trials.map(({ actual, kept, predicted }) => accuracyOf(actual, predicted(stage ?? kept)));
    const [most, asKept] = [MOST_POINTS[name], accuracies()];
    goal(
      `${name}, ${SIZE} samples: RMSE of at most ${most} points`,
      inPoints(asKept),
      100 * meanOf(asKept.map(({ rmse }) => rmse)) <= most,
    );
    const stages = (['random', ...STAGES] as const).map((stage) => `${stage} ${inPoints(accuracies(stage))}`);
    console.log(`        ${stages.join(', ')}; kept: ${trials.map(({ kept }) => kept).join(', ')}`);
    console.log(
      `        tau ${withSpread(asKept.map(({ tau }) => tau ?? 0))}, rank within 5%: ${percent(meanOf(asKept.map(({ rankKept }) => rankKept)))}`,
    );

    // The error that the command quotes takes five more searches, so it is checked on one split.
    const [{ seed, seen, actual, kept, predicted }] = trials;
    const { heldOut, predictor } = compress(scoreMatrixOf(resultsOf(seen), SIZE), { size: SIZE, seed });
    const covered = meanOf(predicted(kept).map((score, i) => Number(Math.abs(score - actual[i]) <= predictor.radius)));
    const [quoted, found] = [heldOut, asKept[0]].map(({ rmse }) => (100 * rmse).toFixed(2));
    console.log(`        first split: quoted ${quoted}, found ${found}, intervals cover ${percent(covered)}`);
  }
}
