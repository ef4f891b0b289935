import type { RunConfig } from '../../../core/config/schema.js';
import type { Diagnosis, RowSlice } from '../../../core/result/diagnosis.js';
import { searchNames } from '../../../core/run/search-names.js';
import { queriesOf } from '../../../core/samples/outcomes.js';
import type { Hash } from '../../../core/samples/target.js';
import { expectedQueries } from '../../../core/search/scheduler.js';
import { sum } from '../../../core/util/arrays.js';
import type { Case } from '../../../core/verdict/cases.js';
import { kinds } from '../../../db/kinds.js';
import type { RunContext } from '../../context.js';
import { confirmationSamples, finalistSamples, measureRecipe } from '../../measure/recipes.js';
import { rankColumns } from './columns.js';
import { smallestChanges } from './smallest-changes.js';

/** The diagnosis takes about so many times the queries of the search. */
export const DIAGNOSIS_COST = 2;
const MOST_CHALLENGES = 12;
const SHIFTED_SHARES = [0.25, 0.5, 0.75, 1];

/** A run that was stored without the setting has no diagnosis, and neither has another domain's. */
export const isDiagnosed = ({ search }: RunConfig): boolean => 'diagnose' in search && search.diagnose === true;

/** The clean accuracy as the slice's share grows. Its bounds mix those of the two parts, which errs on the wide side. */
function withShift(slice: RowSlice): Diagnosis['populationShift'] {
  const { inside, outside } = slice;
  const shares = [slice.share.value, ...SHIFTED_SHARES.filter((share) => share > slice.share.value)];
  const points = shares.map((share) => {
    const right = (end: 'value' | 'low' | 'high'): number => 1 - share * inside[end] - (1 - share) * outside[end];
    return { share, accuracy: { value: right('value'), low: right('high'), high: right('low') } };
  });
  return { ...slice, points };
}

async function slicesOf(
  context: RunContext,
  hash: Hash,
  known: Case[],
): Promise<Pick<Diagnosis, 'weakSlices' | 'exposedSlices' | 'populationShift'> & { queries: number }> {
  // A recipe that selects its rows would only be found to hit them.
  const cases = known.filter(({ recipe }) => !recipe.select).slice(0, MOST_CHALLENGES);
  const rows = await finalistSamples(context);
  const searched = await Promise.all(cases.map(({ recipe }) => measureRecipe(context, [hash], recipe, rows)));
  const { weak, exposed, hardest } = await context.job('findSlices', {
    baseline: hash,
    search: await confirmationSamples(context, 'search'),
    heldOut: await confirmationSamples(context),
    challenges: cases.map(({ outcomes }, i) => [...searched[i], outcomes]),
    seed: context.config.seed,
  });
  return {
    weakSlices: weak,
    exposedSlices: exposed.map(({ place, ...slice }) => ({
      ...slice,
      challenge: cases[place].id,
      change: cases[place].description,
    })),
    populationShift: hardest && withShift(hardest),
    queries: sum(searched.flat().map(queriesOf)),
  };
}

/** Which columns of a table matter, which rows are weak, and how little it takes to flip one. */
export async function diagnose(context: RunContext, model: number, hash: Hash, known: Case[]): Promise<void> {
  const { results, config } = context;
  const incidents = isDiagnosed(config) && (await context.job('incidentOperators', { baseline: hash }));
  if (!incidents) return;
  await results.once(kinds.diagnosis(model), async () => {
    const { space } = await results.need(kinds.searchPlan(searchNames.round(1)));
    const queries = expectedQueries(space) / space.targets;
    const { exclude } = config.search;
    const wanted = incidents.filter(({ name, family }) => !exclude.includes(name) && !exclude.includes(family));
    context.progress({ phase: 'evaluate', detail: 'ranking the columns, and looking for weak slices' });
    const [columns, slices, smallest] = await Promise.all([
      rankColumns(context, hash, wanted, queries),
      slicesOf(context, hash, known),
      smallestChanges(context, hash, queries / 2),
    ]);
    return { ...columns, ...slices, ...smallest, queries: columns.queries + slices.queries + smallest.queries };
  });
}
