import { sum } from '../util/arrays.js';

/** One minus the share of the union that both sets hold. Two empty sets are equal, so at distance 0. */
export function jaccardDistance<T>(a: ReadonlySet<T>, b: ReadonlySet<T>): number {
  let shared = 0;
  for (const item of a) if (b.has(item)) shared++;
  const union = a.size + b.size - shared;
  return union === 0 ? 0 : 1 - shared / union;
}

/** How many equally common kinds would be as varied as these counts: the exponential of their entropy. */
export function effectiveModes(counts: number[]): number | null {
  const total = sum(counts);
  if (total === 0) return null;
  const shares = counts.filter((count) => count > 0).map((count) => count / total);
  return Math.exp(-sum(shares.map((share) => share * Math.log(share))));
}
