/** One row of a model's output, or of what is derived from it. */
export type Row = Float32Array | Float64Array;

/** The prediction of a row that holds NaN. It equals no label, so it is never right. */
export const NO_ANSWER = -1;

export const hasAnswer = (row: Row): boolean => argmax(row) !== NO_ANSWER;

export function classCount(outputWidth: number): number {
  return Math.max(2, outputWidth);
}

/** The place of the first of the largest values, which is a row's prediction. `NO_ANSWER` if any value is NaN. */
export function argmax(row: ArrayLike<number>): number {
  let best = 0;
  for (let i = 0; i < row.length; i++) {
    if (Number.isNaN(row[i])) return NO_ANSWER;
    if (row[i] > row[best]) best = i;
  }
  return best;
}
