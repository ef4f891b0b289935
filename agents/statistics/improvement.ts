import { bootstrapMean, type Estimate } from '../../core/statistics/index.js';
import { range, sum } from '../../core/util/arrays.js';
import { present, type Scores } from './diagnosticity.js';

/** By least squares, against 0, 1, 2 and so on. */
export function slopeOf(values: number[]): number {
  const offsets = values.map((_, i) => i - (values.length - 1) / 2);
  return sum(offsets.map((offset, i) => offset * values[i])) / sum(offsets.map((offset) => offset ** 2));
}

/**
 * The self-improvement coefficient: score gained per round on one frozen list of tasks, from before the first round on.
 * Its interval resamples the tasks that have a score in every round.
 */
export function selfImprovement(rounds: Scores[], seed: number): Estimate | null {
  if (rounds.length < 2) return null;
  const series = range(Math.min(...rounds.map(({ length }) => length)))
    .map((task) => present(rounds.map((scores) => scores[task])))
    .filter((scores) => scores.length === rounds.length);
  return series.length < 2 ? null : bootstrapMean(series.map(slopeOf), seed);
}
