import { cornersOf } from '../../recipes/corners.js';
import { recipeId } from '../../recipes/recipe.js';
import { gateIn } from '../space.js';
import { type Emitter, withoutParents } from './emitter.js';

/** Times the population. */
const MOST_CORNERS = 3;

/** The first generation begins at the corners of the conditions, since the worst case is most often at or near one. */
export const corners: Emitter = ({ number, space, tried }) => {
  if (number > 1) return {};
  const { operators, settings, seed } = space;
  const all = cornersOf(operators, gateIn(space), settings.maxLength, seed);
  const recipes = all.slice(0, MOST_CORNERS * settings.population);
  for (const recipe of recipes) tried.add(recipeId(recipe));
  return { fixed: recipes.map((recipe) => withoutParents(recipe, 'corner')) };
};
