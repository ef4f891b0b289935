import type { Random } from '../../util/random.js';

/** The best of `size` draws with replacement. `bestFirst` is sorted by fitness. */
export function tournament<T>(bestFirst: T[], size: number, random: Random): T {
  let best = bestFirst.length - 1;
  for (let i = 0; i < size; i++) best = Math.min(best, random.int(bestFirst.length));
  return bestFirst[best];
}

/** Linear rank selection: the best is drawn `pressure` (1 to 2) times as often as the average. */
export function rankSelection<T>(bestFirst: T[], pressure: number, random: Random): T {
  const n = bestFirst.length;
  let left = random.next();
  for (let i = 0; i < n - 1; i++) {
    left -= (pressure - (2 * (pressure - 1) * i) / (n - 1)) / n;
    if (left < 0) return bestFirst[i];
  }
  return bestFirst[n - 1];
}
