import { range, ranked } from '../collections.js';
import type { OperatorSpec } from '../operator.js';
import { type Recipe, specOf } from '../recipe.js';

export interface Finalist {
  recipe: Recipe;
  /** The family of the step that the recipe would miss most. */
  family: string;
  /** On the search split. */
  flipRate: number;
}

/** A step has to add more than this share of the recipe's flips. */
const NEGLIGIBLE_SHARE = 0.015;

/** Drops, one at a time, the steps that add next to nothing. */
export async function prune(
  start: Recipe,
  operators: OperatorSpec[],
  flipRateOf: (recipe: Recipe) => Promise<number>,
): Promise<Finalist> {
  let [recipe, flipRate] = [start, await flipRateOf(start)];
  let [best, lead] = [flipRate, 0];
  while (recipe.steps.length > 1) {
    const shorter = recipe.steps.map((_, i) => ({ ...recipe, steps: recipe.steps.toSpliced(i, 1) }));
    const rates = await Promise.all(shorter.map(flipRateOf));
    const leastMissedFirst = ranked(range(rates.length), (i) => rates[i]);
    const spare = leastMissedFirst[0];
    if (rates[spare] < best * (1 - NEGLIGIBLE_SHARE)) {
      lead = leastMissedFirst[rates.length - 1];
      break;
    }
    [recipe, flipRate] = [shorter[spare], rates[spare]];
    best = Math.max(best, flipRate);
  }
  return { recipe, family: specOf(recipe.steps[lead], operators).family, flipRate };
}
