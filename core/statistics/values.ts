import { sum } from '../util/arrays.js';

export function mean(values: ArrayLike<number>): number | null {
  return values.length === 0 ? null : sum(values) / values.length;
}

/** Per-sample lists that do not line up would give a plausible but wrong figure. */
export function assertPaired(...lists: ArrayLike<unknown>[]): void {
  if (lists.some((list) => list.length !== lists[0].length)) {
    throw new RangeError(`Paired lists differ in length: ${lists.map((list) => list.length).join(', ')}`);
  }
}
