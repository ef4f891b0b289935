import { Z_95 } from '../algebra.js';
import { sum } from '../collections.js';
import { Random } from '../random.js';
import { assertPaired, mean } from './values.js';

/** A figure and its 95% interval. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
}

export interface Rate extends Estimate {
  count: number;
  total: number;
}

/** For each sample, how many trials counted (`eligible`) and how many of those succeeded (`hits`). */
export interface RatioSamples {
  hits: ArrayLike<number>;
  eligible: ArrayLike<number>;
}

const RESAMPLES = 2000;

/** A share with its Wilson interval; null when nothing was counted. */
export function rate(count: number, total: number): Rate | null {
  if (!(count >= 0 && count <= total)) throw new RangeError(`A rate cannot be ${count} of ${total}`);
  if (total === 0) return null;
  const value = count / total;
  const prior = Z_95 ** 2 / total;
  const centre = (value + prior / 2) / (1 + prior);
  const radius = (Z_95 * Math.sqrt((value * (1 - value) + prior / 4) / total)) / (1 + prior);
  // The ends are exact in theory; rounding would leave them a hair off.
  return { value, low: count === 0 ? 0 : centre - radius, high: count === total ? 1 : centre + radius, count, total };
}

/** The mean of per-sample values, or of paired differences, with its percentile bootstrap interval. */
export function bootstrapMean(values: ArrayLike<number>, seed: number): Estimate | null {
  return bootstrap(mean(values), seed, (random) => {
    let total = 0;
    for (let i = 0; i < values.length; i++) total += values[random.int(values.length)];
    return total / values.length;
  });
}

/** The sum of the hits over that of the eligible, with its percentile bootstrap interval. */
export function bootstrapRatio({ hits, eligible }: RatioSamples, seed: number): Estimate | null {
  assertPaired(hits, eligible);
  const ratio = (above: number, below: number): number | null => (below === 0 ? null : above / below);
  return bootstrap(ratio(sum(hits), sum(eligible)), seed, (random) => {
    let [above, below] = [0, 0];
    for (let i = 0; i < hits.length; i++) {
      const sample = random.int(hits.length);
      above += hits[sample];
      below += eligible[sample];
    }
    return ratio(above, below);
  });
}

/** The ratio of `a` minus that of `b`. Both are resampled together, though their denominators differ. */
export function bootstrapRatioDifference(a: RatioSamples, b: RatioSamples, seed: number): Estimate | null {
  assertPaired(a.hits, a.eligible, b.hits, b.eligible);
  const count = a.hits.length;
  const observed = ratioDifference(sum(a.hits), sum(a.eligible), sum(b.hits), sum(b.eligible));
  return bootstrap(observed, seed, (random) => {
    let hitsA = 0;
    let eligibleA = 0;
    let hitsB = 0;
    let eligibleB = 0;
    for (let i = 0; i < count; i++) {
      const sample = random.int(count);
      hitsA += a.hits[sample];
      eligibleA += a.eligible[sample];
      hitsB += b.hits[sample];
      eligibleB += b.eligible[sample];
    }
    return ratioDifference(hitsA, eligibleA, hitsB, eligibleB);
  });
}

function ratioDifference(hitsA: number, eligibleA: number, hitsB: number, eligibleB: number): number | null {
  return eligibleA === 0 || eligibleB === 0 ? null : hitsA / eligibleA - hitsB / eligibleB;
}

/** Resamples on which the figure is undefined are left out. */
function bootstrap(value: number | null, seed: number, resample: (random: Random) => number | null): Estimate | null {
  if (value === null) return null;
  const random = new Random(seed, 'bootstrap');
  const draws = Array.from({ length: RESAMPLES }, () => resample(random))
    .filter((draw) => draw !== null)
    .sort((x, y) => x - y);
  const tail = Math.floor(0.025 * draws.length);
  return { value, low: draws[tail], high: draws[draws.length - 1 - tail] };
}
