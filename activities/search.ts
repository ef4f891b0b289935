import { LoadCache } from '../compute/cache.js';
import { clamp, range, ranked, sum } from '../core/collections.js';
import type { SearchConfig } from '../core/config.js';
import type { SearchSpace } from '../core/evolution/candidate.js';
import { ask, beginSearch, costOf, isFinished, type Trial, type TrialResult, tell } from '../core/evolution/search.js';
import type { Recipe } from '../core/recipe.js';
import { type Hash, searchSamples } from '../core/target.js';
import { rejectedRecipes } from '../db/changes.js';
import { setProgress } from '../db/runs.js';
import { getSearch, insertSearch, saveGeneration, searchNames } from '../db/searches.js';
import { type SearchPlan, stepKeys } from '../db/steps.js';
import type { RunContext } from './context.js';

/** Where a search stands: all that its workflow knows of it. */
export interface SearchPosition {
  search: string;
  /** How many are done. */
  generation: number;
  finished: boolean;
  /** On the search split; null until a generation has just been selected. */
  bestFlipRate: number | null;
}

/** A shard is this much work for one core, so that Temporal's cost per activity stays small beside it. */
const SHARD_SECONDS = 4;
const MAX_SHARDS = 64;

export async function spaceFor(
  context: RunContext,
  hashes: Hash[],
  seed: number,
  changes: Partial<SearchConfig> = {},
): Promise<SearchSpace> {
  const { operators, budget } = await context.prepared();
  const baselines = await context.baselines(hashes);
  const { search } = context.config;
  // A cap on either one lifts the default on the other.
  const queries = search.queries ?? (search.generations ? undefined : budget.searchQueries);
  return {
    settings: { ...search, queries, ...changes },
    seed,
    operators,
    labels: [...new Set(baselines[0].labels)].sort((a, b) => a - b),
    targets: hashes.length,
    samples: searchSamples(baselines, seed).length,
  };
}

export async function openSearch(
  context: RunContext,
  search: string,
  plan: () => Promise<SearchPlan>,
  earlier: { inherited: Recipe[]; collected: Recipe[]; injected?: Recipe[] } = { inherited: [], collected: [] },
): Promise<SearchPosition> {
  const { space } = await context.steps.once(stepKeys.search(search), plan);
  await insertSearch(
    context.db,
    context.runId,
    search,
    beginSearch(space, earlier.inherited, earlier.collected, earlier.injected),
  );
  const { state } = await getSearch(context.db, context.runId, search);
  return { search, generation: state.generation, finished: isFinished(state, space), bestFlipRate: null };
}

/** Random recipes, with as many queries as the first round's search really took. */
export async function beginControl(context: RunContext): Promise<SearchPosition> {
  return openSearch(context, searchNames.control, async () => {
    const baselines = await context.steps.need(stepKeys.originals);
    const { queries } = await getSearch(context.db, context.runId, searchNames.round(1));
    const changes = { strategy: 'random', repair: false, generations: undefined, queries } as const;
    return { baselines, space: await spaceFor(context, baselines, context.config.seed, changes) };
  });
}

/** Deals the trials out, the largest first, each to the shard with the least work so far. */
function shardsOf(trials: Trial[], space: SearchSpace, secondsPerQuery: number): number[][] {
  const seconds = sum(trials.map((trial) => costOf(trial, space))) * secondsPerQuery;
  const count = clamp(
    Math.round(seconds / SHARD_SECONDS),
    Math.min(2, trials.length),
    Math.min(MAX_SHARDS, trials.length),
  );
  const shards = range(count).map(() => ({ cost: 0, places: [] as number[] }));
  for (const place of ranked(range(trials.length), (place) => costOf(trials[place], space))) {
    const [lightest] = ranked(shards, ({ cost }) => -cost);
    lightest.cost += costOf(trials[place], space);
    lightest.places.push(place);
  }
  return shards.map(({ places }) => places);
}

/** Returns how many shards the generation has: none if an earlier attempt has finished it. */
export async function breedGeneration(context: RunContext, search: string, generation: number): Promise<number> {
  const { state } = await getSearch(context.db, context.runId, search);
  if (state.generation >= generation) return 0;
  const { shards } = await context.steps.once(stepKeys.trials(search, generation), async () => {
    const { space } = await context.steps.need(stepKeys.search(search));
    const rejected = await rejectedRecipes(context.db, context.run);
    const trials = ask(state, { ...space, rejected });
    return {
      trials,
      rejected,
      shards: shardsOf(trials, space, (await context.prepared()).secondsPerQuery),
      startedAt: Date.now(),
    };
  });
  return shards.length;
}

const orders = new LoadCache<number[]>(16);

export async function evaluateShard(
  context: RunContext,
  search: string,
  generation: number,
  shard: number,
): Promise<void> {
  const { steps, config } = context;
  const planned = await steps.get(stepKeys.trials(search, generation));
  if (!planned) return;
  const { space, baselines } = await steps.need(stepKeys.search(search));
  const order = await orders.get(`${baselines} ${space.seed}`, async () =>
    searchSamples(await context.baselines(baselines), space.seed),
  );
  const trials = planned.shards[shard].map((place) => planned.trials[place]);
  let done = 0;
  const evaluate = async (trial: Trial): Promise<TrialResult> => {
    const used = new Set(trial.offspring.recipe.steps.map(({ operator }) => operator));
    const result = await context.job('runTrial', {
      trial,
      baselines,
      samples: order.slice(trial.from, trial.to),
      seed: config.seed,
      minFidelity: space.settings.minFidelity,
      operators: space.operators.filter(({ name }) => used.has(name)),
    });
    context.details = { search, generation, shard, recipesDone: ++done, recipes: trials.length };
    return result;
  };
  await steps.once(stepKeys.shard(search, planned, shard), () => Promise.all(trials.map(evaluate)));
}

/** A generation that was paused or waited for a worker counts for no more than this many times its expected work. */
const SLOWEST = 20;

export async function selectGeneration(
  context: RunContext,
  search: string,
  generation: number,
): Promise<SearchPosition> {
  const { db, runId, steps } = context;
  const { space } = await steps.need(stepKeys.search(search));
  const planned = await steps.get(stepKeys.trials(search, generation));
  const { state, seconds: secondsBefore } = await getSearch(db, runId, search);
  if (!planned || state.generation >= generation) {
    return { search, generation: state.generation, finished: isFinished(state, space), bestFlipRate: null };
  }
  const results: TrialResult[] = [];
  for (const [shard, places] of planned.shards.entries()) {
    for (const [i, result] of (await steps.need(stepKeys.shard(search, planned, shard))).entries())
      results[places[i]] = result;
  }
  const told = tell(state, planned.trials, results, { ...space, rejected: planned.rejected });
  const work = sum(planned.trials.map((trial) => costOf(trial, space))) * (await context.prepared()).secondsPerQuery;
  const seconds = clamp((Date.now() - planned.startedAt) / 1000, 0.001, 5 + SLOWEST * work);
  await saveGeneration(db, { runId, search }, told, seconds);

  const { queries, bestFlipRate } = told.summary;
  const finished = isFinished(told.state, space);
  const fraction = finished
    ? 1
    : clamp(
        Math.max(generation / (space.settings.generations ?? Infinity), queries / (space.settings.queries ?? Infinity)),
        0,
        1,
      );
  const elapsed = secondsBefore + seconds;
  await setProgress(db, runId, {
    phase: 'search',
    detail: `${search}, generation ${generation}`,
    fraction,
    generation,
    bestFlipRate,
    queriesPerSecond: queries / elapsed,
    secondsLeft: fraction > 0 ? elapsed * (1 / fraction - 1) : undefined,
  });
  return { search, generation, finished, bestFlipRate };
}
