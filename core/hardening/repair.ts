import type { OperatorSpec, Step } from '../recipes/operator.js';
import { scaleStep, specOf } from '../recipes/recipe.js';
import { allowedLoss, LOSS_POWER } from '../search/variation/repair.js';
import { clamp, sum } from '../util/arrays.js';

/** The mean fidelity loss to aim at, as a share of what the gate allows. Most samples then pass it. */
const AIM = 0.85;
/** In log fidelity loss. A few samples say no more than this, and each look costs as much as the batch itself. */
const TOLERANCE = 0.3;
const MAX_LOOKS = 3;

/** Changes samples at the edge of the gate. Unlike the search's repair, its last look is the result. */
export async function changeAtGate<Changed extends { fidelity: number }>(
  given: Step[],
  operators: OperatorSpec[],
  minFidelity: number,
  change: (steps: Step[]) => Promise<Changed[]>,
): Promise<{ steps: Step[]; changed: Changed[] }> {
  for (let [steps, look] = [given, 1]; ; look++) {
    const changed = await change(steps);
    const loss = sum(changed.map(({ fidelity }) => 1 - fidelity)) / changed.length;
    const excess = Math.log(loss / (AIM * allowedLoss(minFidelity)));
    // A recipe that stays too weak only wastes its samples; one that stays too strong leaves the conditions.
    const isSettled = loss <= allowedLoss(minFidelity) && (look > 1 || excess > -TOLERANCE);
    if (isSettled || look === MAX_LOOKS) return { steps, changed };
    const factor = Math.exp(-clamp(excess / LOSS_POWER, -1.5, 1.5));
    const scaled = steps.map((step) => (specOf(step, operators).ungated ? step : scaleStep(step, factor, operators)));
    if (JSON.stringify(scaled) === JSON.stringify(steps)) return { steps, changed };
    steps = scaled;
  }
}

/** How much a changed sample's score counts: wholly inside the gate, and ever less past it, so that mush never pays. */
export function validity(fidelity: number, minFidelity: number): number {
  if (fidelity >= minFidelity) return 1;
  return fidelity > 0 ? (allowedLoss(minFidelity) / (1 - fidelity)) ** 3 : 0;
}
