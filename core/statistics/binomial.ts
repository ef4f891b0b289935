import type { Rate } from './intervals.js';

/** The chance of `hits` or more in so many independent trials. */
export function binomialTail(hits: number, trials: number, chance: number): number {
  if (hits <= 0 || chance >= 1) return 1;
  // Terms are built as logarithms, since a power of thousands underflows.
  let logTerm = trials * Math.log(chance);
  let tail = 0;
  for (let k = trials; k >= hits && chance > 0; k--) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((k * (1 - chance)) / ((trials - k + 1) * chance));
  }
  return Math.min(1, tail);
}

/** The chance of a rate this high or higher, on as many independent samples as it rests on. */
export function rateTail({ value, effective, total }: Rate, chance: number): number {
  const trials = Math.round(effective ?? total);
  return binomialTail(Math.round(value * trials), trials, chance);
}

/** McNemar's exact two-sided p-value, where `b` and `c` count the samples that only one of two models gets right. */
export function mcNemar(b: number, c: number): number {
  return Math.min(1, 2 * binomialTail(Math.max(b, c), b + c, 0.5));
}
