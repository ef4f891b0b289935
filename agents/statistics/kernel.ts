import { featureDistance } from '../../core/search/selection/fitness.js';
import { type Estimate, rate } from '../../core/statistics/index.js';
import { clamp, ranked, sum } from '../../core/util/arrays.js';

/** A score at a point of [0, 1]^d. */
export interface Measurement {
  point: number[];
  score: number;
}

/** A wider kernel would give narrow intervals around the mean of half the space. */
const BANDWIDTHS = [0.2, 0.15, 0.11, 0.08];

/** A mean of scores from 0 to 1, with the Wilson interval of pass-or-fail ones, which vary most. */
export function meanScore(value: number, tasks: number): Estimate | null {
  const share = rate(clamp(value, 0, 1) * tasks, tasks);
  return share && { value: clamp(value, 0, 1), low: share.low, high: share.high };
}

/** Kernel regression, with the interval of as many tasks as the weights amount to. Null far from all measurements. */
export function capabilityAt(measurements: Measurement[], point: number[], bandwidth: number): Estimate | null {
  const distances = measurements.map((each) => featureDistance(each.point, point));
  if (!distances.some((distance) => distance <= 2 * bandwidth)) return null;
  const weights = distances.map((distance) => Math.exp(-(distance ** 2) / (2 * bandwidth ** 2)));
  const total = sum(weights);
  const value = sum(weights.map((weight, i) => weight * measurements[i].score)) / total;
  return meanScore(value, total ** 2 / sum(weights.map((weight) => weight ** 2)));
}

/** The bandwidth that best foretells each measurement from the others. */
export function bandwidthOf(measurements: Measurement[]): number {
  const errorOf = (bandwidth: number): number =>
    sum(
      measurements.map(
        ({ point, score }, i) =>
          ((capabilityAt(measurements.toSpliced(i, 1), point, bandwidth)?.value ?? 0.5) - score) ** 2,
      ),
    );
  return ranked(BANDWIDTHS, (bandwidth) => -errorOf(bandwidth))[0];
}
