import type { RunConfig, SearchConfig } from '../../core/config/schema.js';
import { gateOf } from '../../core/recipes/gate.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import { searchNames } from '../../core/run/search-names.js';
import { subgroupsOf } from '../../core/samples/subgroups.js';
import { eligibleSearchSamples, type Hash } from '../../core/samples/target.js';
import { beginSearch, isFinished } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import { kinds, type SearchPlan } from '../../db/kinds.js';
import { getSearch, insertSearch } from '../../db/searches.js';
import type { StoredRun } from '../../db/stored-run.js';
import { presentClasses } from '../../tasks/classes.js';

/** Where a search stands: all that its workflow knows of it. */
export interface SearchPosition {
  search: string;
  /** How many are done. */
  generation: number;
  finished: boolean;
  /** On the search split; null until a generation has just been selected. */
  bestFlipRate: number | null;
  /** Of the next generation, if that has been shared out; else 0. */
  shards: number;
}

/** A stated budget is spent, and so is that of a search whose findings are set against another's. */
export function isWholeSearch({ search, harden, evaluation }: RunConfig): boolean {
  return Boolean(search.queries || search.generations || harden || evaluation || search.control);
}

export async function spaceFor(
  context: StoredRun,
  hashes: Hash[],
  seed: number,
  changes: Partial<SearchConfig> = {},
): Promise<SearchSpace> {
  const { operators, budget } = await context.prepared();
  const baselines = await context.baselines(hashes);
  const { search, require: required } = context.config;
  const { scope, declared } = gateOf(context.config);
  // A cap on either one lifts the default on the other.
  const queries = search.queries ?? (search.generations ? undefined : budget.searchQueries);
  const patience = search.patience ?? (isWholeSearch(context.config) ? undefined : budget.searchPatience);
  return {
    settings: { ...search, queries, patience, ...changes },
    // A pass has to rest on the whole search, so under limits only one that has found a failure ends early.
    ...(patience && required && { patienceAbove: required.maxFlipRate ?? 1 }),
    seed,
    // With no gate to stay under, no step has to give way to another.
    operators: scope === 'none' ? operators.map((spec) => ({ ...spec, ungated: true })) : operators,
    declared,
    labels: presentClasses(baselines[0]),
    ...(search.select.includes('group') && { subgroups: subgroupsOf(baselines[0].groups).map(({ where }) => where) }),
    targets: hashes.length,
    samples: eligibleSearchSamples(baselines, seed).length,
  };
}

export async function openSearch(
  context: StoredRun,
  search: string,
  plan: () => Promise<SearchPlan>,
  earlier: { inherited: Recipe[]; collected: Recipe[]; injected?: Recipe[] } = { inherited: [], collected: [] },
): Promise<SearchPosition> {
  const { space } = await context.results.once(kinds.searchPlan(search), plan);
  await insertSearch(
    context.db,
    context.runId,
    search,
    beginSearch(space, earlier.inherited, earlier.collected, earlier.injected),
  );
  const { state } = await getSearch(context.db, context.runId, search);
  return { search, generation: state.generation, finished: isFinished(state, space), bestFlipRate: null, shards: 0 };
}

/** Random recipes, with as many queries as the first round's search really took. */
export async function beginControl(context: StoredRun): Promise<SearchPosition> {
  return openSearch(context, searchNames.control, async () => {
    const baselines = await context.results.need(kinds.originals);
    const { queries } = await getSearch(context.db, context.runId, searchNames.round(1));
    const changes = {
      strategy: 'random',
      repair: false,
      generations: undefined,
      patience: undefined,
      queries,
    } as const;
    return { baselines, space: await spaceFor(context, baselines, context.config.seed, changes) };
  });
}
