import type { HardenConfig } from '../config/schema.js';
import type { StopReason } from '../result/schema.js';
import { range, sum } from '../util/arrays.js';

/**
 * Why hardening ends after its latest search, or null if it goes on. `flipRates` has each search's best so far, on
 * the search split.
 */
export function stopReason(harden: HardenConfig, flipRates: number[], workedSeconds: number): StopReason | null {
  const trained = flipRates.length - 1;
  if (trained >= harden.rounds) return 'rounds';
  if (trained > 0 && workedSeconds >= (harden.maxMinutes ?? Infinity) * 60) return 'time';
  if (trained < harden.patience) return null;
  const [before, since] = [flipRates.slice(0, -harden.patience), flipRates.slice(-harden.patience)];
  return Math.min(...before) - Math.min(...since) < harden.minGain ? 'plateau' : null;
}

/** A drop of exactly the allowance passes, although in floats 0.92 - 0.9 exceeds 0.02. */
export function keepsAccuracy(cleanDrop: number, maxCleanDrop: number): boolean {
  return cleanDrop <= maxCleanDrop + 1e-9;
}

/** The shares of the way back to the user's weights among which a round's model is chosen. */
export const anchorsOf = ({ anchor }: HardenConfig): number[] =>
  anchor === undefined ? [0, 0.15, 0.3, 0.45, 0.6] : [anchor];

/** The rest of `maxCleanDrop` is left for the luck of the search split, and for what no blend regains. */
const AIMED_SHARE_OF_DROP = 1 / 3;

/**
 * `changes` has what a model has lost on each sample, such as 1, 0 or -1; their mean is its loss of accuracy. A blend costs
 * robustness, so a standard error is allowed on top of the aim: on a small split, luck alone would force one.
 */
function isWithinAim(changes: number[], maxCleanDrop: number): boolean {
  const standardError = Math.sqrt(sum(changes.map((change) => change ** 2))) / changes.length;
  const allowed = Math.min(maxCleanDrop, AIMED_SHARE_OF_DROP * maxCleanDrop + standardError);
  return keepsAccuracy(sum(changes) / changes.length, allowed);
}

/** The place of the first blend that keeps clean accuracy, by bisection, or else of the last. */
export async function leastAnchor(
  blends: number,
  { maxCleanDrop }: HardenConfig,
  changesOf: (place: number) => Promise<number[]>,
): Promise<number> {
  let [low, high] = [0, blends - 1];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (isWithinAim(await changesOf(middle), maxCleanDrop)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A round that had to go this far back has spent its steps on moves that were too large. */
const HARSH_ANCHOR = 0.3;

const USUAL_RATE = 0.02;
/** A shorter training has no time to mend what a large step breaks. */
const STEPS_PER_SHIFT = 120;
const MOST_SHIFT = 2.5;

export interface StepSize {
  learningRate: number;
  /** Without a stated rate: how far one step may move the model's outputs, in their spread. The trainer lowers the rate to it. */
  maxShift?: number;
}

/** Halved for each round that was too harsh, since it would be so again. `steps` are a round's of the evolved arm. */
export function stepSizeAfter(
  harden: HardenConfig,
  earlier: { kept: boolean; anchor?: number }[],
  steps: number,
): StepSize {
  const harsh = earlier.filter(
    ({ kept, anchor = 0 }) => !kept || (harden.anchor === undefined && anchor >= HARSH_ANCHOR),
  );
  const share = 1 / 2 ** harsh.length;
  if (harden.learningRate !== undefined) return { learningRate: share * harden.learningRate };
  return { learningRate: share * USUAL_RATE, maxShift: share * Math.min(MOST_SHIFT, steps / STEPS_PER_SHIFT) };
}

/** The cost of the matrix grows with the square of this. */
const MOST_MATRIX_ROUNDS = 8;

/** The rounds whose models meet each other's challenges: evenly spaced from the first to the last. */
export function matrixRounds(rounds: number): number[] {
  const size = Math.min(MOST_MATRIX_ROUNDS, rounds);
  return range(size).map((i) => 1 + Math.round((i * (rounds - 1)) / Math.max(1, size - 1)));
}
