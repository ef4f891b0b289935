import { range, sum } from '../../core/util/arrays.js';

export const MALFORMED_REWARD = -1;
const CLUSTER_CUT = 0.5;

/** Highest for a task that is solved half the time and is like no other. */
export function frontierReward(successRate: number, repetition: number): number {
  return Math.max(0, 1 - 2 * Math.abs(successRate - 0.5) - repetition);
}

/** For each item, the share of the batch that is in its cluster, by average linkage. */
export function repetitions<T>(batch: T[], distance: (a: T, b: T) => number): number[] {
  const apart = batch.map((a, i) => batch.slice(0, i).map((b) => distance(a, b)));
  const linkage = (a: number[], b: number[]): number =>
    sum(a.flatMap((i) => b.map((j) => apart[Math.max(i, j)][Math.min(i, j)]))) / (a.length * b.length);
  const clusters = range(batch.length).map((item) => [item]);
  for (;;) {
    let nearest: { pair: [number, number]; distance: number } | undefined;
    for (const j of range(clusters.length)) {
      for (const i of range(j)) {
        const between = linkage(clusters[i], clusters[j]);
        if (between < (nearest?.distance ?? CLUSTER_CUT)) nearest = { pair: [i, j], distance: between };
      }
    }
    if (!nearest) break;
    clusters[nearest.pair[0]].push(...clusters.splice(nearest.pair[1], 1)[0]);
  }
  return batch.map((_, item) => (clusters.find((cluster) => cluster.includes(item))?.length ?? 1) / batch.length);
}
