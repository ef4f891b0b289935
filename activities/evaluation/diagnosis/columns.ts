import { NO_GATE } from '../../../core/recipes/gate.js';
import { stepGrid } from '../../../core/recipes/grid.js';
import type { OperatorSpec } from '../../../core/recipes/operator.js';
import type { Recipe } from '../../../core/recipes/recipe.js';
import type { Diagnosis } from '../../../core/result/diagnosis.js';
import { flipsOf, type Outcomes, queriesOf } from '../../../core/samples/outcomes.js';
import { type Baseline, clustersOf, type Hash } from '../../../core/samples/target.js';
import { rateOf, shareOf } from '../../../core/statistics/index.js';
import { clamp, ranked, sum, uniqueBy } from '../../../core/util/arrays.js';
import { USUAL_LIMIT } from '../../../core/verdict/curves.js';
import { taskOf } from '../../../tasks/index.js';
import type { RunContext } from '../../context.js';
import { confirmationSamples, finalistSamples, measureRecipe } from '../../measure/recipes.js';

const MOST_COLUMNS = 20;
const LEAST_ROWS = { screened: 16, confirmed: 100 };

/** Whether most of the flips are rows that the model gave no answer for. */
function isRefused(outcomes: Outcomes, baseline: Baseline): boolean {
  const { hits } = flipsOf(outcomes, baseline);
  const flipped = outcomes.predictions.filter((_, i) => hits[i] > 0);
  return 2 * flipped.filter((prediction) => taskOf(baseline.target).isUnanswered?.(prediction)).length > flipped.length;
}

/**
 * Tries every incident on the search split, and measures each column's worst on held-out rows. Each of the two stages
 * takes about `queries`.
 */
export async function rankColumns(
  context: RunContext,
  hash: Hash,
  specs: OperatorSpec[],
  queries: number,
): Promise<Pick<Diagnosis, 'columns' | 'incidents'> & { queries: number }> {
  const baseline = await context.baseline(hash);
  const measure = async (recipe: Recipe, samples: number[], includeWrong = false): Promise<Outcomes> =>
    (await measureRecipe(context, [hash], recipe, samples, { gate: NO_GATE, includeWrong }))[0];
  const share = (all: number[], among: number, least: number): number[] =>
    all.slice(0, clamp(Math.floor(queries / among), least, all.length));

  const variants = specs.flatMap((spec) => stepGrid(spec).map((step) => ({ spec, recipe: { steps: [step] } })));
  const rows = share(await finalistSamples(context), variants.length, LEAST_ROWS.screened);
  const screened = await Promise.all(
    variants.map(async ({ spec, recipe }) => {
      const outcomes = await measure(recipe, rows);
      const flipRate = rateOf(flipsOf(outcomes, baseline))?.value ?? 0;
      const found = { operator: spec.name, columns: spec.incident ?? [], recipe, flipRate };
      return { ...found, refused: isRefused(outcomes, baseline), spent: queriesOf(outcomes) };
    }),
  );
  const worst = uniqueBy(
    ranked(screened, ({ flipRate }) => flipRate),
    ({ operator, refused }) => `${refused} ${operator}`,
  );
  const descriptions = await context.job('describeRecipes', {
    baseline: hash,
    recipes: worst.map(({ recipe }) => recipe),
  });
  const incidents = worst.map(({ spent: _spent, ...each }, i) => ({ ...each, description: descriptions[i] }));

  // An exchange says nothing of either column alone.
  const silent = incidents.filter(({ refused, columns }) => !refused && columns.length === 1);
  const leaders = uniqueBy(silent, ({ columns }) => columns[0]).slice(0, MOST_COLUMNS);
  const heldOut = share(await confirmationSamples(context), leaders.length, LEAST_ROWS.confirmed);
  const confirmed = await Promise.all(leaders.map(({ recipe }) => measure(recipe, heldOut, true)));
  const limit = context.config.require?.maxFlipRate ?? USUAL_LIMIT;
  const hasAccuracy = !baseline.target.unlabelled && !baseline.parts;
  const columns = leaders.flatMap(({ operator, recipe, description, columns: [column] }, i) => {
    const flips = rateOf(flipsOf(confirmed[i], baseline));
    if (!flips) return [];
    const passed = confirmed[i].passed?.map(Boolean) ?? [];
    const accuracy = hasAccuracy ? shareOf(passed, clustersOf(baseline, heldOut)) : null;
    // Chance picks the rows that are hit, so the flips grow in proportion to their share.
    const breakingShare = flips.value > limit ? limit / flips.value : null;
    return [{ column, operator, recipe, description, flips, accuracy, breakingShare }];
  });
  return {
    columns: ranked(columns, ({ flips }) => flips.value),
    incidents,
    queries: sum([...screened.map(({ spent }) => spent), ...confirmed.map(queriesOf)]),
  };
}
