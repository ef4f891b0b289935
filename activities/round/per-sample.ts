import { gateOf } from '../../core/recipes/gate.js';
import { recipeId } from '../../core/recipes/recipe.js';
import { searchNames } from '../../core/run/search-names.js';
import { passesClean } from '../../core/samples/target.js';
import { archiveOf } from '../../core/search/archive.js';
import { chunks, range, uniqueBy } from '../../core/util/arrays.js';
import { kinds, type PerSamplePlan } from '../../db/kinds.js';
import { getSearch } from '../../db/searches.js';
import type { StoredRun } from '../../db/stored-run.js';
import type { RunContext } from '../context.js';
import { firstSamples } from '../measure/recipes.js';

const SEARCH = searchNames.round(1);
const MOST_RECIPES = 24;
/** A part is what a crash can lose, and its samples share batches. */
const MOST_SAMPLES_PER_PART = 16;
const MAX_SHARDS = 32;

const shardsOf = ({ parts }: PerSamplePlan): number[][] =>
  chunks(range(parts.length), Math.ceil(parts.length / MAX_SHARDS) || 1);

/** Fixes the held-out samples to search and the recipes to start from. Returns how many shards there are. */
export async function planPerSample(context: StoredRun): Promise<number> {
  const { results, config } = context;
  const plan = await results.once(kinds.perSamplePlan, async () => {
    const { space, baselines: hashes } = await results.need(kinds.searchPlan(SEARCH));
    const { budget } = await context.prepared();
    const baselines = await context.baselines(hashes);
    const { finalists } = await results.need(kinds.finalists(SEARCH));
    const { candidates, operatorStats } = (await getSearch(context.db, context.runId, SEARCH)).state;
    const recipes = [...finalists, ...archiveOf(candidates, space)].map(({ recipe }) => ({ steps: recipe.steps }));
    const samples = await firstSamples(
      context,
      'held-out',
      (usual) => config.search.huntSamples ?? usual.evaluationSamples,
    );
    const parts = baselines.flatMap((baseline, target) => {
      const right = samples.filter((sample) => passesClean(baseline, sample));
      return chunks(right, Math.min(MOST_SAMPLES_PER_PART, budget.batch)).map((own) => ({ target, samples: own }));
    });
    return {
      samples: samples.length,
      parts,
      recipes: uniqueBy(recipes, recipeId).slice(0, MOST_RECIPES),
      rejected: await context.rejectedRecipes(),
      operatorStats,
    };
  });
  return shardsOf(plan).length;
}

export async function searchSampleShard(context: RunContext, shard: number): Promise<void> {
  const { results, config } = context;
  const plan = await results.need(kinds.perSamplePlan);
  const { space, baselines } = await results.need(kinds.searchPlan(SEARCH));
  const { recipes, rejected, operatorStats, parts } = plan;
  const { maxLength, queriesPerSample } = config.search;
  const gate = gateOf(config);
  const rules = { recipes, rejected, operatorStats, gate, maxLength, queriesPerSample, operators: space.operators };
  const searchPart = async (part: number): Promise<void> => {
    const { target, samples } = parts[part];
    await results.once(kinds.perSamplePart(part), () =>
      context.job('searchSamples', { ...rules, baseline: baselines[target], samples, seed: config.seed }),
    );
    const fraction = (await results.countLike(kinds.perSamplePart(part))) / parts.length;
    context.progress({ phase: 'confirm', detail: 'searching for a flip for each held-out sample', fraction });
  };
  await Promise.all(shardsOf(plan)[shard].map(searchPart));
}
