import { type Gate, gateOf, minFidelityOf } from '../../core/recipes/gate.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import type { Budget } from '../../core/run/budget.js';
import { searchNames } from '../../core/run/search-names.js';
import { joinOutcomes, type Outcomes } from '../../core/samples/outcomes.js';
import { type Hash, type Split, samplesOf } from '../../core/samples/target.js';
import { kinds } from '../../db/kinds.js';
import type { StoredRun } from '../../db/stored-run.js';
import type { Measurement } from '../../engine/jobs/measure.js';
import type { RunContext } from '../context.js';
import { inParts } from './clean-pass.js';

/** A recipe's outcomes for each target, measured on all the worker's processes. */
export async function measureRecipe(
  context: RunContext,
  baselines: Hash[],
  recipe: Recipe,
  samples: number[],
  {
    includeWrong = false,
    gate = gateOf(context.config),
    skipsUnchanged,
  }: Partial<Pick<Measurement, 'includeWrong' | 'skipsUnchanged'>> & { gate?: Gate } = {},
): Promise<Outcomes[]> {
  const { seed } = context.config;
  const minFidelity = minFidelityOf(recipe.steps, gate);
  const { target } = await context.baseline(baselines[0]);
  const parts = await inParts(target, samples, (part) =>
    context.job('measure', { baselines, recipe, samples: part, seed, minFidelity, includeWrong, skipsUnchanged }),
  );
  return baselines.map((_, place) => joinOutcomes(parts.map(({ outcomes }) => outcomes[place])));
}

/** The first samples of a split: the same for every recipe and model of a run. */
export async function firstSamples(
  context: StoredRun,
  split: Split,
  most: (usual: Budget) => number,
): Promise<number[]> {
  const { budget } = await context.prepared();
  const [first] = await context.results.need(kinds.originals);
  return samplesOf(await context.baseline(first), split, 0).slice(0, most(budget));
}

/** Those on which final figures are measured. */
export async function confirmationSamples(context: StoredRun, split: Split = 'held-out'): Promise<number[]> {
  const { failedAfter } = (await context.results.get(kinds.finalists(searchNames.round(1)))) ?? {};
  const stated = failedAfter ?? context.config.search.confirmSamples;
  return firstSamples(context, split, (usual) => stated ?? usual.confirmSamples);
}

/** Those on which finalists are pruned and ranked. */
export function finalistSamples(context: StoredRun): Promise<number[]> {
  return firstSamples(context, 'search', (usual) => context.config.search.finalistSamples ?? usual.finalistSamples);
}
