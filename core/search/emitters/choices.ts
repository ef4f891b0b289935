import { stepGrid } from '../../recipes/grid.js';
import type { OperatorSpec } from '../../recipes/operator.js';
import { recipeId } from '../../recipes/recipe.js';
import { rungsOf } from '../racing/rungs.js';
import { type Emitter, withoutParents } from './emitter.js';

/** Of the search's queries. Under a limit on generations alone, it is so many populations. */
const MOST = { share: 0.2, populations: 2 };

/**
 * Where parameters name choices, such as a category, one value says nothing of the next, and no mutation can climb to
 * the best. So the first generation tries every single step, with each choice and at each end of its strengths.
 */
export const choices: Emitter = ({ number, space, random, tried }) => {
  const { operators, settings, targets } = space;
  const hasChoices = ({ parameters }: OperatorSpec): boolean => parameters.some(({ nominal }) => nominal);
  if (number > 1 || !operators.some(hasChoices)) return {};
  const hasEnds = ({ parameters }: OperatorSpec): boolean => parameters.every(({ weakest }) => weakest !== undefined);
  const affordable = settings.queries && (MOST.share * settings.queries) / (rungsOf(space)[0] * targets);
  // Where not all fit, operators take turns, so that one with hundreds of choices leaves room for the others.
  const recipes = random
    .shuffled(operators.filter((spec) => hasChoices(spec) || hasEnds(spec)))
    .flatMap((spec) => random.shuffled(stepGrid(spec)).map((step, turn) => ({ turn, recipe: { steps: [step] } })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ recipe }) => recipe)
    .filter((recipe) => !tried.has(recipeId(recipe)))
    .slice(0, affordable ?? MOST.populations * settings.population);
  for (const recipe of recipes) tried.add(recipeId(recipe));
  return { fixed: recipes.map((recipe) => withoutParents(recipe, 'corner')) };
};
