import { stepGrid } from '../../core/recipes/grid.js';
import type { Step } from '../../core/recipes/operator.js';
import { familiesOf, type Recipe } from '../../core/recipes/recipe.js';
import { archiveScore, type Candidate, flipRateOf } from '../../core/search/candidate.js';
import { coveringRecipes } from '../../core/search/emitters/covering.js';
import { isNearAny } from '../../core/search/neighbours.js';
import type { Finalist } from '../../core/search/pruning.js';
import type { SearchSpace } from '../../core/search/space.js';
import { ranked, uniqueBy } from '../../core/util/arrays.js';
import { hashOf } from '../../core/util/hash.js';

/** A step stays only if the recipe loses over this share of its flips without it. Few tasks cannot show less. */
const NEEDED_SHARE = 1 / 3;
/** So many recipes are pruned for each place. */
const TRIES_A_PLACE = 2;

/** The flip rate on the first search tasks; null once the budget is spent. */
type FlipRateOf = (recipe: Recipe) => Promise<number | null>;

/** Each step is left out once, and stays out if it is not missed. */
async function pruned(
  start: Recipe,
  flipRateIn: FlipRateOf,
  known: number,
): Promise<{ recipe: Recipe; flipRate: number }> {
  let best = { recipe: start, flipRate: (await flipRateIn(start)) ?? known };
  const least = (1 - NEEDED_SHARE) * best.flipRate;
  for (const step of least > 0 ? start.steps : []) {
    const recipe = { steps: best.recipe.steps.filter((each) => each !== step) };
    const flipRate = recipe.steps.length > 0 ? await flipRateIn(recipe) : null;
    if (flipRate !== null && flipRate >= least) best = { recipe, flipRate };
  }
  return best;
}

/**
 * The best recipes, cut down to the steps that matter, each for another cause. Where few have flipped anything, the
 * longest ones take the other places. With `mustCover` every change is in one, since a pass has to hold for them all.
 */
export async function ownFinalists(
  candidates: Candidate[],
  space: SearchSpace,
  mustCover: boolean,
  flipRateIn: FlipRateOf,
): Promise<Finalist[]> {
  const { operators, rejected = [], settings } = space;
  const isAllowed = (recipe: Recipe): boolean => !isNearAny(recipe, rejected, operators);
  const found: { recipe: Recipe; flipRate: number }[] = [];
  const explains = (cause: Recipe, { steps }: Recipe): boolean =>
    cause.steps.every((step) => isNearAny({ steps }, [{ steps: [step] }], operators));
  let tries = TRIES_A_PLACE * settings.finalists;
  for (const candidate of ranked(candidates, archiveScore).filter((each) => flipRateOf(each) > 0)) {
    const own = flipRateOf(candidate);
    const isKnown = found.some(({ recipe, flipRate }) => explains(recipe, candidate.recipe) && flipRate >= own / 2);
    if (isKnown || !isAllowed(candidate.recipe)) continue;
    if (found.length >= settings.finalists || tries-- === 0) break;
    const next = await pruned(candidate.recipe, flipRateIn, own);
    if (!found.some(({ recipe }) => hashOf(recipe) === hashOf(next.recipe))) found.push(next);
  }
  const isRepeat = (each: (typeof found)[number]): boolean =>
    found.some(
      ({ recipe, flipRate }) =>
        recipe.steps.length < each.recipe.steps.length &&
        explains(recipe, each.recipe) &&
        flipRate >= each.flipRate / 2,
    );
  const causes = found.filter((each) => !isRepeat(each));
  const unpruned = (all: Step[][]): typeof found => all.map((steps) => ({ recipe: { steps }, flipRate: 0 }));
  const spare = unpruned(mustCover ? coveringEachStep(space) : coveringRecipes(space, settings.finalists));
  return uniqueBy([...ranked(causes, ({ flipRate }) => flipRate), ...spare], ({ recipe }) => hashOf(recipe))
    .filter(({ recipe }) => isAllowed(recipe))
    .slice(0, mustCover ? undefined : settings.finalists)
    .map((each) => ({ ...each, family: familiesOf(each.recipe, operators).join(', '), score: each.flipRate }));
}

/** The first covering recipes that together hold every step at its strongest. */
function coveringEachStep(space: SearchSpace): Step[][] {
  const left = new Set(space.operators.flatMap((spec) => stepGrid(spec)).map(hashOf));
  return coveringRecipes(space, 2 * left.size).filter(
    (steps) => steps.filter((step) => left.delete(hashOf(step))).length > 0,
  );
}
