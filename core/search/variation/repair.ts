import type { OperatorSpec } from '../../recipes/operator.js';
import { type Recipe, recipeId, scaleStep, specOf } from '../../recipes/recipe.js';
import { clamp, sum } from '../../util/arrays.js';
import type { Genome } from '../candidate.js';

/** A repair looks at so many of a trial's first samples. */
export const REPAIR_SAMPLES = 8;
/** Fidelity loss grows about as this power of a strength. */
export const LOSS_POWER = 1.7;
const MAX_LOOKS = 4;
/** In log fidelity loss: a recipe this near the gate stays as it is. */
const TOLERANCE = 0.03;
/** From this near, one more step lands close enough without another look. */
const LAST_STEP = 0.25;
const SMALLEST_LOSS = 1e-4;

export function allowedLoss(minFidelity: number): number {
  return Math.max(SMALLEST_LOSS, 1 - minFidelity);
}

export function momentsOf(losses: number[]): number[] {
  return [losses.length, sum(losses), sum(losses.map((loss) => loss * loss))];
}

/** The fidelity loss that a sample `headroom` standard deviations worse than the typical one suffers. */
export function highLoss([count, total, squares]: number[], headroom: number): number {
  const mean = total / count || 0;
  const deviation = Math.sqrt(Math.max(0, squares / count - mean * mean)) || 0;
  return Math.max(SMALLEST_LOSS, mean + headroom * deviation);
}

/**
 * Scales a recipe's strengths together until it sits at the edge of the fidelity gate, where the strongest valid
 * changes are. It looks only at fidelities, so it costs no query.
 */
export async function repairToGate(
  { recipe, headroom, aim }: Genome,
  operators: OperatorSpec[],
  minFidelity: number,
  fidelitiesOf: (recipe: Recipe) => Promise<number[]>,
): Promise<Recipe> {
  if (recipe.steps.every((step) => specOf(step, operators).ungated)) return recipe;
  const scaled = (logFactor: number): Recipe => ({
    ...recipe,
    steps: recipe.steps.map((step) =>
      specOf(step, operators).ungated ? step : scaleStep(step, Math.exp(logFactor), operators),
    ),
  });
  const wanted = Math.max(SMALLEST_LOSS, aim ?? allowedLoss(minFidelity));
  let [current, logFactor] = [recipe, 0];
  let previous: { logFactor: number; excess: number } | undefined;
  for (let look = 0; look < MAX_LOOKS; look++) {
    const losses = (await fidelitiesOf(current)).map((fidelity) => 1 - fidelity);
    const excess = Math.log(highLoss(momentsOf(losses), aim === undefined ? headroom : 0) / wanted);
    if (Math.abs(excess) < TOLERANCE) break;
    // From the second look on, the secant knows the slope better.
    const slope = previous ? clamp((excess - previous.excess) / (logFactor - previous.logFactor), 0.5, 6) : LOSS_POWER;
    previous = { logFactor, excess };
    logFactor -= clamp(excess / slope, -1.5, 1.5);
    const next = scaled(logFactor);
    if (Math.abs(excess) < LAST_STEP || recipeId(next) === recipeId(current)) return next;
    current = next;
  }
  return current;
}
