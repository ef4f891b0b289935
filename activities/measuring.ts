import { type Gate, gateOf, minFidelityOf } from '../core/recipes/gate.js';
import type { Recipe } from '../core/recipes/recipe.js';
import { joinOutcomes, type Outcomes } from '../core/samples/outcomes.js';
import { type Hash, type Split, samplesOf } from '../core/samples/target.js';
import { chunks } from '../core/util/arrays.js';
import { kinds } from '../db/kinds.js';
import type { RunContext } from './context.js';
import { samplesPerJob } from './models.js';

/** A recipe's outcomes for each target, measured on all the worker's processes. */
export async function measureRecipe(
  context: RunContext,
  baselines: Hash[],
  recipe: Recipe,
  samples: number[],
  { includeWrong = false, gate = gateOf(context.config) }: { includeWrong?: boolean; gate?: Gate } = {},
): Promise<Outcomes[]> {
  const { seed } = context.config;
  const minFidelity = minFidelityOf(recipe.steps, gate);
  const { target } = await context.baseline(baselines[0]);
  const parts = await Promise.all(
    chunks(samples, samplesPerJob(target)).map((part) =>
      context.job('measure', { baselines, recipe, samples: part, seed, minFidelity, includeWrong }),
    ),
  );
  return baselines.map((_, place) => joinOutcomes(parts.map(({ outcomes }) => outcomes[place])));
}

/** The samples of a split on which final figures are measured: the same for every recipe and model of a run. */
export async function confirmationSamples(context: RunContext, split: Split = 'held-out'): Promise<number[]> {
  const { budget } = await context.prepared();
  const [first] = await context.results.need(kinds.originals);
  return samplesOf(await context.baseline(first), split, 0).slice(
    0,
    context.config.search.confirmSamples ?? budget.confirmSamples,
  );
}

/** The search samples on which finalists are pruned and ranked. */
export async function finalistSamples(context: RunContext): Promise<number[]> {
  const { budget } = await context.prepared();
  const [first] = await context.results.need(kinds.originals);
  return samplesOf(await context.baseline(first), 'search', 0).slice(
    0,
    context.config.search.finalistSamples ?? budget.finalistSamples,
  );
}
