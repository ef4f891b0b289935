import type { OperatorSpec } from '../recipes/operator.js';
import { familiesOf, type Recipe, recipeId } from '../recipes/recipe.js';
import type { Challenge, Figures, Group } from '../result/schema.js';
import { mean } from '../statistics/index.js';
import { uniqueBy } from '../util/arrays.js';

interface HasRecipe {
  recipe: Recipe;
}

export interface Found extends HasRecipe {
  foundAgainst: Group;
}

export interface PooledRecipes {
  /** Every finalist of the fresh searches. */
  fresh: Found[];
  /** The first of each fresh search, and all that the rounds confirmed against any of the models. */
  pooled: Found[];
}

/** So many of the best recipes stand for "seen" (of each of the latest rounds) and for "fresh". */
const LEADERS = 3;
const SEEN_ROUNDS = 3;

export const byRecipe = <T extends HasRecipe>(list: T[]): T[] => uniqueBy(list, ({ recipe }) => recipeId(recipe));

const against = (foundAgainst: Group, list: HasRecipe[]): Found[] =>
  list.map(({ recipe }) => ({ recipe, foundAgainst }));

/** One search is noisy, so every model meets what all of them found. `between` were found against earlier rounds' models. */
export function poolRecipes(
  models: { group: Group; confirmed: HasRecipe[]; fresh: HasRecipe[] }[],
  between: HasRecipe[],
): PooledRecipes {
  return {
    fresh: byRecipe(models.flatMap(({ group, fresh }) => against(group, fresh))),
    pooled: byRecipe([
      ...models.flatMap(({ group, confirmed }) => against(group, confirmed)),
      ...against('hardened', between),
      ...models.flatMap(({ group, fresh }) => against(group, fresh.slice(0, 1))),
    ]),
  };
}

/** The recipes that stand for what training has seen, from each round's finalists, the latest round first. */
export const seenLeaders = (rounds: Recipe[][]): Recipe[] =>
  rounds.slice(0, SEEN_ROUNDS).flatMap((recipes) => recipes.slice(0, LEADERS));

/** Of recipes in the order of their harm to one model: the worst fresh ones, and the worst of each family alone. */
export function freshLeaders(
  worstFirst: Found[],
  { fresh }: PooledRecipes,
  operators: OperatorSpec[],
): { overall: Found[]; byFamily: (Found & { family: string })[] } {
  const ids = new Set(fresh.map(({ recipe }) => recipeId(recipe)));
  const own = worstFirst.filter(({ recipe }) => ids.has(recipeId(recipe)));
  const ofOneFamily = own.flatMap((found) => {
    const families = familiesOf(found.recipe, operators);
    return families.length === 1 ? [{ ...found, family: families[0] }] : [];
  });
  return { overall: own.slice(0, LEADERS), byFamily: uniqueBy(ofOneFamily, ({ family }) => family) };
}

/** A challenge's figures over all its targets. They share their samples; averaging their bounds holds however alike they fail. */
export function meanOverTargets(
  targets: Figures[],
): Pick<Challenge, 'flipRate' | 'interval' | 'validShare' | 'coverage'> {
  const meanOf = (pick: (figures: Figures) => number | undefined): number =>
    mean(targets.flatMap((each) => pick(each) ?? [])) ?? 0;
  return {
    flipRate: meanOf(({ flips }) => flips?.value),
    interval: [meanOf(({ flips }) => flips?.low), meanOf(({ flips }) => flips?.high ?? 1)],
    validShare: meanOf(({ valid }) => valid?.value),
    coverage: meanOf(({ coverage }) => coverage?.value),
  };
}
