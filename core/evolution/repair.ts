import { clamp, sum } from '../collections.js';
import type { OperatorSpec } from '../operator.js';
import { type Recipe, recipeId, scaleStep, specOf } from '../recipe.js';
import type { Genome } from './candidate.js';

const MAX_LOOKS = 4;
/** In log fidelity loss: within 6% of the wanted loss. */
const TOLERANCE = 0.06;
const SMALLEST_LOSS = 1e-4;

/** The log of the fidelity loss that a sample `headroom` standard deviations worse than the typical one suffers. */
function highLoss(fidelities: number[], headroom: number): number {
  const losses = fidelities.map((fidelity) => Math.max(SMALLEST_LOSS, 1 - fidelity));
  const mean = sum(losses) / losses.length;
  return Math.log(mean + headroom * Math.sqrt(sum(losses.map((loss) => (loss - mean) ** 2)) / losses.length));
}

/**
 * Scales a recipe's strengths together until it sits at the edge of the fidelity gate, where the strongest valid
 * changes are. It looks only at fidelities, so it costs no query.
 */
export async function repairToGate(
  { recipe, headroom }: Genome,
  operators: OperatorSpec[],
  minFidelity: number,
  fidelitiesOf: (recipe: Recipe) => Promise<number[]>,
): Promise<Recipe> {
  const scaled = (logFactor: number): Recipe => ({
    ...recipe,
    steps: recipe.steps.map((step) =>
      specOf(step, operators).ungated ? step : scaleStep(step, Math.exp(logFactor), operators),
    ),
  });
  const wanted = Math.log(Math.max(SMALLEST_LOSS, 1 - minFidelity));
  let [current, logFactor] = [recipe, 0];
  let previous: { logFactor: number; excess: number } | undefined;
  for (let look = 0; look < MAX_LOOKS; look++) {
    const excess = highLoss(await fidelitiesOf(current), headroom) - wanted;
    if (Math.abs(excess) < TOLERANCE) break;
    // The loss grows about as the square of the strength; from the second look on, the secant knows better.
    const slope = previous ? clamp((excess - previous.excess) / (logFactor - previous.logFactor), 0.5, 6) : 1.7;
    previous = { logFactor, excess };
    logFactor -= clamp(excess / slope, -1.5, 1.5);
    const next = scaled(logFactor);
    if (recipeId(next) === recipeId(current)) break;
    current = next;
  }
  return current;
}
