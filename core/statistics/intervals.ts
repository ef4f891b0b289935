import { clamp, sum } from '../util/arrays.js';
import { Random } from '../util/random.js';
import { Z_95 } from './algebra.js';
import { type Clusters, clusterTotals, effectiveSize, fewClustersFactor, kishSize } from './clusters.js';

/** A figure and its 95% interval. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
}

export interface Rate extends Estimate {
  count: number;
  total: number;
  /** How many independent samples the interval rests on. Absent where that is `total`. */
  effective?: number;
}

/** For each sample, how many trials counted (`eligible`) and how many of those succeeded (`hits`). */
export interface RatioSamples {
  hits: ArrayLike<number>;
  eligible: ArrayLike<number>;
  clusters?: Clusters;
}

const RESAMPLES = 2000;

export function wilson(value: number, size: number, z = Z_95): Estimate {
  const prior = z ** 2 / size;
  const centre = (value + prior / 2) / (1 + prior);
  const radius = (z * Math.sqrt((value * (1 - value) + prior / 4) / size)) / (1 + prior);
  // The ends are exact in theory; rounding would leave them a hair off.
  return { value, low: value === 0 ? 0 : centre - radius, high: value === 1 ? 1 : centre + radius };
}

/** A share of independent samples with its Wilson interval; null when nothing was counted. */
export function rate(count: number, total: number): Rate | null {
  if (!(count >= 0 && count <= total)) throw new RangeError(`A rate cannot be ${count} of ${total}`);
  return total === 0 ? null : { ...wilson(count / total, total), count, total };
}

/** The sum of the hits over that of the eligible, with the Wilson interval at the clusters' effective sample size. */
export function clusteredRate(hits: ArrayLike<number>, eligible: ArrayLike<number>, clusters?: Clusters): Rate | null {
  const [counts, sizes] = clusterTotals([hits, eligible], clusters);
  const plain = rate(sum(counts), sum(sizes));
  if (!plain || !clusters) return plain;
  const effective = effectiveSize(counts, sizes);
  return effective < plain.total ? { ...plain, ...wilson(plain.value, effective), effective } : plain;
}

export function rateOf({ hits, eligible, clusters }: RatioSamples): Rate | null {
  return clusteredRate(hits, eligible, clusters);
}

/** The share of the samples that are hits. */
export function shareOf(hits: ArrayLike<number | boolean>, clusters?: Clusters): Rate | null {
  return clusteredRate(Array.from(hits, Number), new Uint8Array(hits.length).fill(1), clusters);
}

/** The mean of per-sample values, or of paired differences, with its percentile bootstrap interval. */
export function bootstrapMean(values: ArrayLike<number>, seed: number, clusters?: Clusters): Estimate | null {
  return bootstrapRatio({ hits: values, eligible: new Uint8Array(values.length).fill(1), clusters }, seed);
}

/** The ratios of single samples, between which any ratio of sums lies. Hits without a trial lift the upper end. */
function boundsOf({ hits, eligible }: RatioSamples): [number, number] {
  let [least, most] = [Infinity, -Infinity];
  for (let i = 0; i < hits.length; i++) {
    const ratio = hits[i] / eligible[i];
    if (ratio < least) least = ratio;
    if (ratio > most) most = ratio;
  }
  return [least, most];
}

/** The sum of the hits over that of the eligible, with its percentile bootstrap interval. */
export function bootstrapRatio(samples: RatioSamples, seed: number): Estimate | null {
  const { hits, eligible, clusters } = samples;
  return bootstrap([hits, eligible], clusters, seed, boundsOf(samples), ([above, below]) =>
    below === 0 ? null : above / below,
  );
}

/** The ratio of `a` minus that of `b`. Both are resampled together, though their denominators differ. */
export function bootstrapRatioDifference(a: RatioSamples, b: RatioSamples, seed: number): Estimate | null {
  const [[leastA, mostA], [leastB, mostB]] = [a, b].map(boundsOf);
  return bootstrap(
    [a.hits, a.eligible, b.hits, b.eligible],
    a.clusters ?? b.clusters,
    seed,
    [leastA - mostB, mostA - leastB],
    ([hitsA, eligibleA, hitsB, eligibleB]) =>
      eligibleA === 0 || eligibleB === 0 ? null : hitsA / eligibleA - hitsB / eligibleB,
  );
}

/**
 * Resamples whole clusters. `figure` takes each list's sum, and the second list says how much a sample weighs.
 * Resamples on which it is undefined are left out, and the interval stays within `bounds`. Samples
 * that are all of one cluster have no interval.
 */
function bootstrap(
  lists: ArrayLike<number>[],
  clusters: Clusters,
  seed: number,
  bounds: [number, number],
  figure: (sums: number[]) => number | null,
): Estimate | null {
  const totals = clusterTotals(lists, clusters).map((list) => Float64Array.from(list));
  const count = totals[0].length;
  const isClustered = count < lists[0].length;
  const value = figure(totals.map(sum));
  if (value === null || (isClustered && count < 2)) return null;
  const random = new Random(seed, 'bootstrap');
  const picks = new Uint32Array(count);
  const sumOfPicks = (list: Float64Array): number => {
    let total = 0;
    for (let i = 0; i < count; i++) total += list[picks[i]];
    return total;
  };
  const draws = Array.from({ length: RESAMPLES }, () => {
    for (let i = 0; i < count; i++) picks[i] = random.int(count);
    return figure(totals.map(sumOfPicks));
  })
    .filter((draw) => draw !== null)
    .sort((x, y) => x - y);
  const tail = Math.floor(0.025 * draws.length);
  const [low, high] = [draws[tail], draws[draws.length - 1 - tail]];
  if (!isClustered) return { value, low, high };
  const factor = fewClustersFactor(kishSize(totals[1]));
  const widened = (end: number): number => clamp(value + factor * (end - value), ...bounds);
  return { value, low: widened(low), high: widened(high) };
}
