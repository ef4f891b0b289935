import type { Gate } from '../../core/recipes/gate.js';
import { type Recipe, recipeId } from '../../core/recipes/recipe.js';
import { searchNames } from '../../core/run/search-names.js';
import type { Hash } from '../../core/samples/target.js';
import type { Case } from '../../core/verdict/cases.js';
import { type Confirmed, readConfirmed } from '../../db/cases.js';
import { kinds } from '../../db/kinds.js';
import type { StoredRun } from '../../db/stored-run.js';
import { taskOf } from '../../tasks/index.js';
import type { RunContext } from '../context.js';
import { confirmationSamples, measureRecipe } from './recipes.js';

/** What each round and the random control have confirmed, less what a person has rejected. */
export async function confirmedSoFar(context: StoredRun): Promise<Confirmed[]> {
  const { results } = context;
  const rounds = await results.series(kinds.roundStart, 1);
  const names = [...rounds.map((_, i) => searchNames.round(i + 1)), searchNames.control];
  const rejected = new Set((await context.rejectedRecipes()).map(recipeId));
  return (await Promise.all(names.map((name) => readConfirmed(results, name)))).map(({ baselines, confirmations }) => ({
    baselines,
    confirmations: confirmations.filter(({ challenge }) => !rejected.has(challenge.id)),
  }));
}

/** Measures a recipe on the held-out samples that a challenge is confirmed on. */
export async function measureCase(context: RunContext, baseline: Hash, recipe: Recipe, gate?: Gate): Promise<Case> {
  const [description] = await context.job('describeRecipes', { baseline, recipes: [recipe] });
  // Metrics such as a mean error are over all the samples.
  const includeWrong = !taskOf(context.config).classes;
  const [outcomes] = await measureRecipe(context, [baseline], recipe, await confirmationSamples(context), {
    gate,
    includeWrong,
  });
  return { id: recipeId(recipe), recipe, description, outcomes };
}
