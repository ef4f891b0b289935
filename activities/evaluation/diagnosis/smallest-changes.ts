import { gateOf } from '../../../core/recipes/gate.js';
import type { Diagnosis } from '../../../core/result/diagnosis.js';
import { searchNames } from '../../../core/run/search-names.js';
import { clustersOf, type Hash, passesClean } from '../../../core/samples/target.js';
import { shareOf } from '../../../core/statistics/index.js';
import { chunks, clamp, ranked, sum, tally } from '../../../core/util/arrays.js';
import { getSearch } from '../../../db/searches.js';
import type { RunContext } from '../../context.js';
import { confirmationSamples } from '../../measure/recipes.js';

const ROWS = { least: 10, most: 200, perJob: 25 };
const EXAMPLES = 8;

/** For some held-out rows, the smallest change inside the run's conditions that flips each. It takes at most about `queries`. */
export async function smallestChanges(
  context: RunContext,
  hash: Hash,
  queries: number,
): Promise<{ smallestChanges: Diagnosis['smallestChanges']; queries: number }> {
  const { config, db, runId } = context;
  const { maxLength, queriesPerSample } = config.search;
  const operators = (await context.prepared()).operators.filter(({ incident }) => !incident);
  const baseline = await context.baseline(hash);
  const right = (await confirmationSamples(context)).filter((sample) => passesClean(baseline, sample));
  const wanted = operators.length > 0 ? clamp(Math.floor(queries / queriesPerSample), ROWS.least, ROWS.most) : 0;
  const rows = right.slice(0, wanted);
  const { operatorStats } = (await getSearch(db, runId, searchNames.round(1))).state;
  const rules = { operators, operatorStats, maxLength, queriesPerSample, gate: gateOf(config), recipes: [] };
  const common = { ...rules, rejected: await context.rejectedRecipes(), baseline: hash, seed: config.seed };
  const parts = chunks(rows, ROWS.perJob).map((samples) => context.job('searchSamples', { ...common, samples }));
  const results = (await Promise.all(parts)).flat();
  const found = results.flatMap(({ flip }, i) => (flip ? [{ ...flip, sample: rows[i] }] : []));
  const described = await context.job('describeRowFlips', { baseline: hash, flips: found, seed: config.seed });
  const columnsOf = new Map(found.map(({ sample }, i) => [sample, described[i].columns.length]));
  const [flips, oneColumn] = [Infinity, 1].map((most) =>
    shareOf(
      rows.map((row) => (columnsOf.get(row) ?? Number.NaN) <= most),
      clustersOf(baseline, rows),
    ),
  );
  const times = ranked([...tally(described.flatMap(({ columns }) => columns))], ([, count]) => count);
  const figures = flips &&
    oneColumn && {
      flips,
      oneColumn,
      columns: times.map(([column, count]) => ({ column, rows: count })),
      examples: described.slice(0, EXAMPLES).map(({ columns: _columns, ...example }) => example),
    };
  return { smallestChanges: figures, queries: sum(results.map((each) => each.queries)) };
}
