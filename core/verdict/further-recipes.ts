import { hasSliceLimits } from '../config/requirements.js';
import type { RunConfig } from '../config/schema.js';
import { strongestSteps } from '../recipes/corners.js';
import type { OperatorSpec } from '../recipes/operator.js';
import { type Recipe, recipeId } from '../recipes/recipe.js';
import type { Baseline } from '../samples/target.js';
import { isNearAny } from '../search/neighbours.js';
import { ranked, uniqueBy } from '../util/arrays.js';
import { type Case, flipRateIn } from './cases.js';
/** What is known of one model before its last measurements. */
export interface Findings {
  baseline: Baseline;
  known: Case[];
  /** The worst corners of the first and the last round. */
  corners: Recipe[];
  /** Of all its curves. */
  points: { recipe: Recipe; flipRate: number }[];
  rejected: Recipe[];
}

/**
 * What could be worse than the challenges: the worst corner whole, since pruning may have cut a step that matters; a
 * curve's point that came out as high; and each operator at its strongest where the search found nothing or slices
 * have limits, since the search looks for what is worst overall.
 */
export function furtherRecipes(
  { baseline, known, corners, points, rejected }: Findings,
  operators: OperatorSpec[],
  required: RunConfig['require'],
): Recipe[] {
  const isAllowed = (recipe: Recipe): boolean => !isNearAny(recipe, rejected, operators);
  const highest = Math.max(0, ...known.map((each) => flipRateIn(each, baseline)));
  const point = ranked(points, ({ flipRate }) => flipRate).find(
    ({ recipe, flipRate }) => flipRate >= highest && isAllowed(recipe),
  );
  const needsEnds = required && (known.length === 0 || hasSliceLimits(required));
  const ends = needsEnds ? operators.flatMap(strongestSteps).map((step) => ({ steps: [step] })) : [];
  return uniqueBy([...corners, ...(point ? [point.recipe] : []), ...ends], recipeId).filter(
    (recipe) => isAllowed(recipe) && !known.some(({ id }) => id === recipeId(recipe)),
  );
}
