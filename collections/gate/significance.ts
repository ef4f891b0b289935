import { mcNemar } from '../../core/statistics/index.js';
import { range, sum } from '../../core/util/arrays.js';

interface Count {
  count: number;
  total: number;
}

/** The one-sided exact McNemar test, from the samples on which only one of two models fails. */
export function pairedPValue(onlyNew: number, onlyOld: number): number {
  return onlyNew > onlyOld ? mcNemar(onlyNew, onlyOld) / 2 : 1;
}

/** The one-sided Fisher exact test that `a` is the higher rate. */
export function unpairedPValue(a: Count, b: Count): number {
  const logFactorial = new Float64Array(a.total + b.total + 1);
  for (let n = 2; n < logFactorial.length; n++) logFactorial[n] = logFactorial[n - 1] + Math.log(n);
  const logChoose = (n: number, k: number): number => logFactorial[n] - logFactorial[k] - logFactorial[n - k];
  const hits = a.count + b.count;
  const terms = range(Math.min(hits, a.total) - a.count + 1, a.count).map((k) =>
    Math.exp(logChoose(a.total, k) + logChoose(b.total, hits - k) - logChoose(a.total + b.total, hits)),
  );
  return Math.min(1, sum(terms));
}

/** Holm's correction for testing several things at once. */
export function holm(pValues: number[]): number[] {
  const corrected = [...pValues];
  let floor = 0;
  for (const [rank, place] of range(pValues.length)
    .sort((a, b) => pValues[a] - pValues[b])
    .entries()) {
    floor = Math.max(floor, Math.min(1, (pValues.length - rank) * pValues[place]));
    corrected[place] = floor;
  }
  return corrected;
}
