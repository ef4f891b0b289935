import { sum } from '../util/arrays.js';
import { oneVsRest } from './classification.js';
import { mean } from './values.js';

/** JSON has no infinity, so an infinite index is a null `value` with the flag set. Without the flag, null is undefined. */
export interface Fragility {
  value: number | null;
  infinite: boolean;
}

export interface ClassFragility {
  perClass: ({ label: number } & Fragility)[];
  /** Null when there is only one class, or when a class's index is infinite. So is `max`. */
  mean: number | null;
  max: number | null;
  infinite: boolean;
}

const MAX_NEWTON_STEPS = 100;
const TOLERANCE = 1e-9;

/**
 * The Fragility Index in its KL form: the k at which k · log mean exp(e / k) equals `target`, over the ranking errors
 * e = negative − positive of all pairs. Lower is better: at most exp(−t / k) of the pairs have e ≥ target + t.
 */
export function fragilityIndex(positives: ArrayLike<number>, negatives: ArrayLike<number>, target = 0): Fragility {
  if (positives.length === 0 || negatives.length === 0) return { value: null, infinite: false };
  // The mean over pairs is a product of one mean for each side, so no pair is ever built.
  const sides = [belowPeak(negatives, 1), belowPeak(positives, -1)];
  const worstExcess = sides[0].peak + sides[1].peak - target;
  if (worstExcess <= 0) return { value: 0, infinite: false };
  const meanExcess = sum(negatives) / negatives.length - sum(positives) / positives.length - target;
  if (meanExcess >= -TOLERANCE * worstExcess) return { value: null, infinite: true };

  // In t = 1 / k, log mean exp(t · (e − target)) is convex. This start lies at or beyond its positive root, so
  // Newton's steps fall towards the root without passing it.
  let t = Math.log(positives.length * negatives.length) / worstExcess;
  for (let i = 0; i < MAX_NEWTON_STEPS; i++) {
    const [first, second] = sides.map(({ gaps }) => logMeanExp(gaps, t));
    const step = (t * worstExcess + first.value + second.value) / (worstExcess + first.slope + second.slope);
    if (!(step > TOLERANCE * t && step < t)) break;
    t -= step;
  }
  return { value: 1 / t, infinite: false };
}

/** The index of each class present against the rest, on that class's probability. */
export function classFragility(truth: ArrayLike<number>, probabilities: ArrayLike<number>[]): ClassFragility {
  const perClass = Array.from(oneVsRest(truth, probabilities), ({ label, positives, negatives }) => ({
    label,
    ...fragilityIndex(positives, negatives),
  }));
  const infinite = perClass.some((entry) => entry.infinite);
  const values = infinite ? [] : perClass.flatMap(({ value }) => value ?? []);
  const max = values.length === 0 ? null : values.reduce((a, b) => Math.max(a, b));
  return { perClass, mean: mean(values), max, infinite };
}

/** The signed scores as gaps of at most 0 from their largest, which keeps the exponentials from overflowing. */
function belowPeak(scores: ArrayLike<number>, sign: 1 | -1): { peak: number; gaps: Float64Array } {
  let peak = -Infinity;
  for (let i = 0; i < scores.length; i++) peak = Math.max(peak, sign * scores[i]);
  const gaps = new Float64Array(scores.length);
  for (let i = 0; i < scores.length; i++) gaps[i] = sign * scores[i] - peak;
  return { peak, gaps };
}

/** log mean exp(t · gap), and its derivative in t. */
function logMeanExp(gaps: Float64Array, t: number): { value: number; slope: number } {
  let total = 0;
  let weighted = 0;
  for (let i = 0; i < gaps.length; i++) {
    const weight = Math.exp(t * gaps[i]);
    total += weight;
    weighted += weight * gaps[i];
  }
  return { value: Math.log(total / gaps.length), slope: weighted / total };
}
