import { stepGrid } from '../../recipes/grid.js';
import type { Step } from '../../recipes/operator.js';
import { recipeId } from '../../recipes/recipe.js';
import { range, ranked, sum } from '../../util/arrays.js';
import { Random } from '../../util/random.js';
import { archiveOf } from '../archive.js';
import type { SearchSpace } from '../space.js';
import { type Emitter, withoutParents } from './emitter.js';

/** A step that has not been tried at all counts for so many untried pairs. */
const SINGLE_WEIGHT = 4;

/** The longest recipes, each with the strongest steps and the pairs of them that the earlier ones have had least. */
export function coveringRecipes({ operators, settings, seed }: SearchSpace, count: number, stream = 0): Step[][] {
  const all = operators.flatMap((spec) => stepGrid(spec));
  const met = all.map(() => all.map(() => 0));
  const random = new Random('covering', seed, stream);
  return range(count).map(() => {
    const chosen: number[] = [];
    while (chosen.length < Math.min(settings.maxLength, operators.length)) {
      const open = range(all.length).filter((i) => chosen.every((j) => all[i].operator !== all[j].operator));
      const costOf = (i: number): number =>
        SINGLE_WEIGHT * Math.min(1, met[i][i]) + sum(chosen.map((j) => met[i][j])) + met[i][i] / all.length;
      chosen.push(ranked(random.shuffled(open), (i) => -costOf(i))[0]);
    }
    for (const i of chosen) for (const j of chosen) met[i][j]++;
    return chosen.sort((a, b) => a - b).map((i) => all[i]);
  });
}

/** Past so many recipes, a sequence begins anew. */
const LONGEST = 256;

/**
 * For a flat score, on which nothing flips until one step or two come together, and where steps cost nothing. Many are
 * then tried at once, and pruning finds the ones that matter. It takes half of each generation, and all while no
 * recipe has flipped anything.
 */
export const covering: Emitter = ({ number, space, candidates, tried }) => {
  const half = Math.ceil(space.settings.population / 2);
  const portion = (place: number, stream: number): Step[][] => {
    const from = place * half;
    return coveringRecipes(space, (from % LONGEST) + half, 2 * Math.floor(from / LONGEST) + stream).slice(-half);
  };
  const isFlat = archiveOf(candidates, space).length === 0;
  const more = number === 1 ? portion(1, 0) : isFlat ? portion(number - 2, 1) : [];
  const recipes = [...portion(number === 1 ? 0 : number, 0), ...more].map((steps) => ({ steps }));
  for (const recipe of recipes) tried.add(recipeId(recipe));
  return { fixed: recipes.map((recipe) => withoutParents(recipe, 'corner')) };
};
