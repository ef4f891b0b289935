import { clustersOf } from '../../core/samples/target.js';
import { dot, Z_95, Z_POWER } from '../../core/statistics/algebra.js';
import { clusterTotals, kishSize } from '../../core/statistics/clusters.js';
import { differenceOf } from '../../core/statistics/gaps.js';
import type { Estimate, Rate, RatioSamples } from '../../core/statistics/index.js';
import { clamp, range, sum } from '../../core/util/arrays.js';

/** Two models on the same samples: the shares that only the new one gets right, and only the old one. */
interface Disagreement {
  gained: number;
  lost: number;
  /** How many independent samples the shares are worth. */
  size: number;
}

const HALVINGS = 50;

/** The point between `inside` and `outside` at which `holds` stops being true. */
export function bisect(inside: number, outside: number, holds: (value: number) => boolean): number {
  let [near, far] = [inside, outside];
  for (let i = 0; i < HALVINGS; i++) {
    const middle = (near + far) / 2;
    if (holds(middle)) near = middle;
    else far = middle;
  }
  return near;
}

/** Tango's score interval (1998), which keeps a width where the models seldom or never disagree. */
export function pairedDifference({ gained, lost, size }: Disagreement): Estimate {
  const value = gained - lost;
  const fits = (difference: number): boolean => {
    const slope = (2 - value) * difference - gained - lost;
    // The likeliest share of lost samples, given this difference.
    const likeliest = (Math.sqrt(Math.max(0, slope ** 2 + 8 * lost * difference * (1 - difference))) - slope) / 4;
    return size * (value - difference) ** 2 <= Z_95 ** 2 * (2 * likeliest + difference * (1 - difference));
  };
  return { value, low: bisect(value, -1, fits), high: bisect(value, 1, fits) };
}

/** The ratio of `a` less that of `b`, its variance between the clusters, and how many even clusters those are worth. */
function ratioSpread(
  a: RatioSamples,
  b: RatioSamples,
  clusters?: number[],
): { value: number; variance: number; size: number } {
  const [ratioA, ratioB] = [a, b].map(({ hits, eligible }) => {
    const total = sum(eligible);
    const value = sum(hits) / total;
    return { value, residual: (place: number): number => (hits[place] - value * eligible[place]) / total };
  });
  const counted = range(a.hits.length).filter((place) => a.eligible[place] || b.eligible[place]);
  const residuals = counted.map((place) => ratioA.residual(place) - ratioB.residual(place));
  const weights = counted.map((place) => Math.max(a.eligible[place], b.eligible[place]));
  const [sizes, totals] = clusterTotals([weights, residuals], clustersOf({ clusters }, counted));
  return { value: ratioA.value - ratioB.value, variance: dot(totals, totals), size: kishSize(sizes) };
}

/** The ratio of `a` less that of `b`, on the same samples but with denominators of their own. */
export function ratioDifference(a: RatioSamples, b: RatioSamples, clusters?: number[], growth = 1): Estimate {
  const { value, variance, size } = ratioSpread(a, b, clusters);
  // The second term gives models that never disagree the width of Tango's interval.
  const reach = Z_95 * Math.sqrt(variance / growth + (Z_95 / (size * growth)) ** 2);
  return { value, low: clamp(value - reach, -1, 1), high: clamp(value + reach, -1, 1) };
}

/** The interval widened so that, where it clears a limit, a fresh one of as many samples does four times out of five. */
export function withPower(estimate: Estimate | null): Estimate | null {
  if (!estimate) return null;
  const { value, low, high } = estimate;
  const widened = (end: number): number => value + ((end - value) * (Z_95 + Z_POWER)) / Z_95;
  return { value, low: widened(low), high: widened(high) };
}

/** Tukey's approximation of the normal quantile that leaves `alpha` above it. */
const upperQuantile = (alpha: number): number => 4.91 * ((1 - alpha) ** 0.14 - alpha ** 0.14);

/**
 * The smallest loss, on top of this disagreement, that a one-sided McNemar test finds with 80% power. It is Connor's
 * formula (1987), with a correction for continuity.
 */
export function smallestPairedLoss({ gained, lost, size }: Disagreement, alpha: number): number {
  return bisect(1, 0, (loss) => {
    const disagreeing = Math.min(1, gained + lost + loss);
    const noise = upperQuantile(alpha) * Math.sqrt(disagreeing) + Z_POWER * Math.sqrt(disagreeing - loss ** 2);
    return loss - 1 / size >= noise / Math.sqrt(size);
  });
}

/** The same for two ratios, in the case that is hardest to see: where whole clusters are lost. */
export function smallestRatioLoss(
  a: RatioSamples,
  b: RatioSamples,
  clusters: number[] | undefined,
  alpha: number,
): number {
  const { variance, size } = ratioSpread(a, b, clusters);
  return smallestPairedLoss({ gained: 0, lost: variance * size, size }, alpha);
}

export function smallestUnpairedLoss(a: Rate, b: Rate, alpha: number): number {
  const { low, high } = differenceOf(a, b);
  return Math.min(1, ((upperQuantile(alpha) + Z_POWER) * (high - low)) / (2 * Z_95));
}
