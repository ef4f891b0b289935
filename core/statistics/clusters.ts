import { sum } from '../util/arrays.js';
import { Z_95 } from './algebra.js';
import { assertPaired } from './values.js';

/** For each sample, a number that it shares with the rest of its cluster. Absent where each stands alone. */
export type Clusters = ArrayLike<number> | undefined;

/** Each list summed within the clusters, in the order of their first samples. */
export function clusterTotals(lists: ArrayLike<number>[], clusters: Clusters): ArrayLike<number>[] {
  assertPaired(...lists, clusters ?? lists[0]);
  if (!clusters) return lists;
  const places = new Map<number, number>();
  const totals = lists.map((): number[] => []);
  for (let i = 0; i < clusters.length; i++) {
    const place = places.get(clusters[i]) ?? places.size;
    places.set(clusters[i], place);
    for (let list = 0; list < lists.length; list++) totals[list][place] = (totals[list][place] ?? 0) + lists[list][i];
  }
  return totals;
}

/** How many clusters of equal size would weigh as evenly as these (Kish's effective sample size). */
export function kishSize(sizes: ArrayLike<number>): number {
  return sum(sizes) ** 2 / sum(Array.from(sizes, (size) => size * size));
}

/**
 * How many independent samples would tell as much about the share `hits / sizes` as these clusters. Clusters whose
 * samples agree count as one each. Where they disagree a cluster counts for more, but each end of the interval still
 * allows for unseen clusters in which all samples are hits, or none: a few scattered hits do not prove independence.
 */
export function effectiveSize(hits: ArrayLike<number>, sizes: ArrayLike<number>): number {
  const total = sum(sizes);
  const share = sum(hits) / total;
  const even = kishSize(sizes);
  let [within, between] = [0, 0];
  for (let i = 0; i < sizes.length; i++) {
    within += hits[i] * (sizes[i] - hits[i]);
    between += (hits[i] - share * sizes[i]) ** 2;
  }
  if (within === 0) return even;
  // The variance seen between the clusters, as a part of what it would be if each were all hits or none.
  const most = (share * (1 - share) * total ** 2) / even;
  const seen = Math.min(1, Math.max(1 - within / most, between / most));
  const prior = Z_95 ** 2 / even;
  // The score test's end lies `reach` above `from`, where reach² = prior · (1 − from − reach) · (seen · from + reach).
  const sizeAtEnd = (from: number): number => {
    const slope = prior * (1 - from - seen * from);
    const root = Math.sqrt(slope ** 2 + 4 * (1 + prior) * prior * (1 - from) * seen * from);
    const reach = (slope + root) / (2 * (1 + prior));
    return (even * (from + reach)) / (seen * from + reach);
  };
  return Math.min(total, sizeAtEnd(share), sizeAtEnd(1 - share));
}

/** How much too narrow a bootstrap of so few clusters is: it lacks Bessel's correction and Student's quantile. */
export function fewClustersFactor(count: number): number {
  const freedom = Math.max(1, count - 1);
  // Cornish and Fisher's series for the 97.5% quantile of t, over that of the normal.
  const student = 1 + 1.2104 / freedom + 1.4401 / freedom ** 2 + 1.3036 / freedom ** 3 + 0.8111 / freedom ** 4;
  return student * Math.sqrt((freedom + 1) / freedom);
}
