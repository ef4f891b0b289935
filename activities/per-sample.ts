import { gateOf } from '../core/recipes/gate.js';
import { recipeId } from '../core/recipes/recipe.js';
import { isRight, samplesOf } from '../core/samples/target.js';
import { archiveOf } from '../core/search/archive.js';
import { chunks, range, uniqueBy } from '../core/util/arrays.js';
import { rejectedRecipes } from '../db/changes.js';
import { getSearch, searchNames } from '../db/searches.js';
import { type HuntPlan, stepKeys } from '../db/steps.js';
import type { RunContext } from './context.js';

const SEARCH = searchNames.round(1);
const MOST_RECIPES = 24;
/** A part is what a crash can lose, and its samples share batches. */
const MOST_SAMPLES_PER_PART = 16;
const MAX_SHARDS = 32;

const shardsOf = ({ parts }: HuntPlan): number[][] =>
  chunks(range(parts.length), Math.ceil(parts.length / MAX_SHARDS) || 1);

/** Fixes the held-out samples to hunt and the recipes to start from. Returns how many shards there are. */
export async function planHunt(context: RunContext): Promise<number> {
  const { steps, config } = context;
  const plan = await steps.once(stepKeys.huntPlan(SEARCH), async () => {
    const { space, baselines: hashes } = await steps.need(stepKeys.search(SEARCH));
    const { budget } = await context.prepared();
    const baselines = await context.baselines(hashes);
    const { finalists } = await steps.need(stepKeys.finalists(SEARCH));
    const { candidates, ledger } = (await getSearch(context.db, context.runId, SEARCH)).state;
    const recipes = [...finalists, ...archiveOf(candidates, space)].map(({ recipe }) => ({ steps: recipe.steps }));
    const samples = samplesOf(baselines[0], 'held-out', 0).slice(
      0,
      config.search.huntSamples ?? budget.evaluationSamples,
    );
    const parts = baselines.flatMap((baseline, target) => {
      const right = samples.filter((sample) => isRight(baseline, sample));
      return chunks(right, Math.min(MOST_SAMPLES_PER_PART, budget.batch)).map((own) => ({ target, samples: own }));
    });
    return {
      samples: samples.length,
      parts,
      recipes: uniqueBy(recipes, recipeId).slice(0, MOST_RECIPES),
      rejected: await rejectedRecipes(context.db, context.run),
      ledger,
    };
  });
  return shardsOf(plan).length;
}

export async function huntShard(context: RunContext, shard: number): Promise<void> {
  const { steps, config } = context;
  const plan = await steps.need(stepKeys.huntPlan(SEARCH));
  const { space, baselines } = await steps.need(stepKeys.search(SEARCH));
  const { recipes, rejected, ledger, parts } = plan;
  const { maxLength, queriesPerSample } = config.search;
  const gate = gateOf(config);
  const rules = { recipes, rejected, ledger, gate, maxLength, queriesPerSample, operators: space.operators };
  const huntPart = async (part: number): Promise<void> => {
    const { target, samples } = parts[part];
    await steps.once(stepKeys.hunted(SEARCH, part), () =>
      context.job('searchSamples', { ...rules, baseline: baselines[target], samples, seed: config.seed }),
    );
    const fraction = (await steps.countUnder(stepKeys.huntedParts(SEARCH))) / parts.length;
    context.progress({ phase: 'confirm', detail: 'hunting a flip for each held-out sample', fraction });
  };
  await Promise.all(shardsOf(plan)[shard].map(huntPart));
}
