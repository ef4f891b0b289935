import type { OperatorSpec } from '../recipes/operator.js';
import { outlineOf, type Recipe, specOf } from '../recipes/recipe.js';
import { range, ranked, uniqueBy } from '../util/arrays.js';
import { isNearAny } from './neighbours.js';

export interface Finalist {
  recipe: Recipe;
  /** The family of the step that the recipe would miss most. */
  family: string;
  /** On the search split. */
  flipRate: number;
  /** What it is pruned and ranked by: the flip rate, unless the search's objective is another. */
  score: number;
}

/** A step has to add more than this share of the recipe's score. */
const NEGLIGIBLE_SHARE = 0.015;

/** Drops, one at a time, the steps that add next to nothing. */
export async function prune(
  start: Recipe,
  operators: OperatorSpec[],
  figuresOf: (recipe: Recipe) => Promise<Pick<Finalist, 'flipRate' | 'score'>>,
): Promise<Finalist> {
  let [recipe, figures] = [start, await figuresOf(start)];
  let [best, lead] = [figures.score, 0];
  while (recipe.steps.length > 1) {
    const shorter = recipe.steps.map((_, i) => ({ ...recipe, steps: recipe.steps.toSpliced(i, 1) }));
    const without = await Promise.all(shorter.map(figuresOf));
    const leastMissedFirst = ranked(range(without.length), (i) => without[i].score);
    const spare = leastMissedFirst[0];
    if (without[spare].score < best * (1 - NEGLIGIBLE_SHARE)) {
      lead = leastMissedFirst[without.length - 1];
      break;
    }
    [recipe, figures] = [shorter[spare], without[spare]];
    best = Math.max(best, figures.score);
  }
  return { recipe, family: specOf(recipe.steps[lead], operators).family, ...figures };
}

/** A collection's order: best first, without those that achieve nothing or are like a rejected recipe. */
export function orderFinalists(pruned: Finalist[], rejected: Recipe[], operators: OperatorSpec[]): Finalist[] {
  const kept = pruned.filter(({ score, recipe }) => score > 0 && !isNearAny(recipe, rejected, operators));
  // Recipes of different kinds can prune down to the same one.
  return uniqueBy(
    ranked(kept, ({ score }) => score),
    ({ recipe }) => outlineOf(recipe),
  );
}
