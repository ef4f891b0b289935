import { NO_ANSWER } from '../samples/scores.js';
import { assertPaired, mean } from './values.js';

/** The mean F1 over the classes present in the truth or the predictions. */
export function macroF1(truth: ArrayLike<number>, predicted: ArrayLike<number>): number | null {
  assertPaired(truth, predicted);
  // A class's mentions in both lists are 2 TP + FP + FN.
  const tallies = new Map<number, { agreeing: number; mentions: number }>();
  for (let i = 0; i < truth.length; i++) {
    for (const label of [truth[i], predicted[i]]) {
      if (label === NO_ANSWER) continue;
      const tally = tallies.get(label) ?? { agreeing: 0, mentions: 0 };
      tally.mentions++;
      if (truth[i] === predicted[i]) tally.agreeing++;
      tallies.set(label, tally);
    }
  }
  return mean([...tallies.values()].map(({ agreeing, mentions }) => agreeing / mentions));
}

/** The mean one-vs-rest AUC over the classes present; null with fewer than two. */
export function macroAuc(truth: ArrayLike<number>, probabilities: ArrayLike<number>[]): number | null {
  return mean(Array.from(oneVsRest(truth, probabilities), auc).filter((area) => area !== null));
}

function auc({ positives, negatives }: ClassScores): number | null {
  if (negatives.length === 0) return null;
  const sorted = positives.toSorted();
  let misordered = 0;
  for (const score of negatives) {
    // A tie is in one of the two counts, so it weighs a half.
    misordered += (countBelow(sorted, score, false) + countBelow(sorted, score, true)) / 2;
  }
  return 1 - misordered / (positives.length * negatives.length);
}

function countBelow(sorted: Float64Array, limit: number, inclusive: boolean): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < limit || (inclusive && sorted[middle] === limit)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One class's scores, on its own samples and on all the others. */
export interface ClassScores {
  label: number;
  positives: Float64Array;
  negatives: Float64Array;
}

/** Goes through the classes present in `truth`, in order, holding one class's scores at a time. */
export function* oneVsRest(truth: ArrayLike<number>, probabilities: ArrayLike<number>[]): Generator<ClassScores> {
  assertPaired(truth, probabilities);
  for (const label of [...new Set(Array.from(truth))].sort((a, b) => a - b)) {
    const scores = new Float64Array(truth.length);
    let front = 0;
    let back = truth.length;
    for (let i = 0; i < truth.length; i++) {
      if (label >= probabilities[i].length) throw new RangeError(`Sample ${i} has no score for class ${label}`);
      const [score, isOwn] = [probabilities[i][label], truth[i] === label];
      // A sample without an answer ranks as badly as it can.
      scores[isOwn ? front++ : --back] = Number.isNaN(score) ? Number(!isOwn) : score;
    }
    yield { label, positives: scores.subarray(0, front), negatives: scores.subarray(front) };
  }
}
