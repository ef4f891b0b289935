import type { Recipe } from '../../core/recipes/recipe.js';
import { queriesOf } from '../../core/samples/outcomes.js';
import type { Hash } from '../../core/samples/target.js';
import { sum } from '../../core/util/arrays.js';
import { mostFlipped } from '../../core/verdict/fairness.js';
import type { Confirmation } from '../../db/kinds.js';
import type { RunContext } from '../context.js';
import { confirmationSamples, measureRecipe } from '../measure/recipes.js';

/** Names the subgroups on the search split, so that the held-out split can measure them without flattery. */
export async function subgroupsHit(
  context: RunContext,
  hashes: Hash[],
  recipe: Recipe,
): Promise<Confirmation['subgroups']> {
  const baselines = await context.baselines(hashes);
  const outcomes = await measureRecipe(context, hashes, recipe, await confirmationSamples(context, 'search'));
  return {
    where: outcomes.map((each, target) => mostFlipped(each, baselines[target])),
    queries: sum(outcomes.map(queriesOf)),
  };
}
