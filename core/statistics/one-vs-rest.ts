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
      scores[truth[i] === label ? front++ : --back] = probabilities[i][label];
    }
    yield { label, positives: scores.subarray(0, front), negatives: scores.subarray(front) };
  }
}
