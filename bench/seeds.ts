import type { Estimate } from '../core/statistics/index.js';
import { sum } from '../core/util/arrays.js';

/** Student's t at 97.5%, from one degree of freedom up. */
const T = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262];

/** The mean of paired differences, one for each seed, with its 95% interval. One seed has none. */
export function leadOverSeeds(differences: number[]): Estimate {
  const seeds = differences.length;
  const value = sum(differences) / seeds;
  const variance = sum(differences.map((each) => (each - value) ** 2)) / (seeds - 1);
  const radius = seeds > 1 ? T[Math.min(seeds - 2, T.length - 1)] * Math.sqrt(variance / seeds) : Infinity;
  return { value, low: value - radius, high: value + radius };
}
