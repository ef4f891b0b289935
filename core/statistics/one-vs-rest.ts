import { assertPaired } from './values.js';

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
