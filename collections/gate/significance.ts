import { dot } from '../../core/statistics/algebra.js';
import { clusterTotals, mcNemar, type RatioSamples } from '../../core/statistics/index.js';
import { range, sum } from '../../core/util/arrays.js';

interface Count {
  count: number;
  total: number;
}

/** The one-sided exact McNemar test, from the samples on which only one of two models fails. */
export function pairedPValue(onlyNew: number, onlyOld: number): number {
  return onlyNew > onlyOld ? mcNemar(onlyNew, onlyOld) / 2 : 1;
}

/** The chance of a standard normal value above `z`, for a positive one (Abramowitz and Stegun 26.2.17). */
function normalTail(z: number): number {
  const t = 1 / (1 + 0.2316419 * z);
  const series = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153].reduce(
    (total, term) => (total + term) * t,
    0,
  );
  return (series * Math.exp(-(z ** 2) / 2)) / Math.sqrt(2 * Math.PI);
}

/**
 * The one-sided test that `a` is the lower of two ratios on the same samples. Were the models equally good, each
 * cluster's lead could as well be the other's. For clusters of one sample it is McNemar's test, corrected for continuity.
 */
export function ratioPValue(a: RatioSamples, b: RatioSamples, clusters?: number[]): number {
  const pooled = (sum(a.hits) + sum(b.hits)) / (sum(a.eligible) + sum(b.eligible));
  const losses = range(a.hits.length).map((i) => b.hits[i] - a.hits[i] - pooled * (b.eligible[i] - a.eligible[i]));
  const totals = Array.from(clusterTotals([losses], clusters)[0]).filter((loss) => loss !== 0);
  const step = totals.reduce((least, loss) => Math.min(least, Math.abs(loss)), Infinity);
  const z = (sum(totals) - step) / Math.sqrt(dot(totals, totals));
  return z > 0 ? normalTail(z) : 1;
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
