import { gateOf, minFidelityOf } from '../../core/recipes/gate.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import { joinMeasures, summariseMeasures } from '../../core/result/measures.js';
import type { Measure } from '../../core/result/schema.js';
import { cleanAccuracy, clustersOf, type Hash, type Target } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import type { DatasetIndex } from '../../db/dataset.js';
import { kinds } from '../../db/kinds.js';
import { joinJudged } from '../../tasks/judge.js';
import type { RunContext } from '../context.js';
import { inParts } from './clean-pass.js';
import { confirmationSamples } from './recipes.js';

/** The domain's own figures for one model on held-out samples: under a recipe, or clean. */
export async function measuresOf(context: RunContext, baseline: Hash, recipe: Recipe | null): Promise<Measure[]> {
  if (!(await context.prepared()).hasMeasures) return [];
  const { seed } = context.config;
  const minFidelity = minFidelityOf(recipe?.steps ?? [], gateOf(context.config));
  const clean = await context.baseline(baseline);
  const heldOut = await confirmationSamples(context);
  const parts = await inParts(clean.target, heldOut, (samples) =>
    context.job('domainMeasures', { baseline, recipe, samples, seed, minFidelity }),
  );
  return summariseMeasures(joinMeasures(parts), seed, clustersOf(clean, heldOut));
}

async function outsideAccuracies(context: RunContext, target: Target): Promise<Measure[]> {
  const measures = (target.outside ?? []).map(async ({ name, dataset, outputOf }): Promise<Measure[]> => {
    const { labels, clusters } = await context.store.getJson<DatasetIndex>(dataset);
    const parts = await inParts(target, range(labels.length), (samples) =>
      context.job('cleanPass', { target: { ...target, dataset, outputOf, unlabelled: false }, samples }),
    );
    const accuracy = cleanAccuracy({ target, labels, clusters, ...joinJudged(parts) });
    if (!accuracy) return [];
    const { value, low, high } = accuracy;
    return [{ name: `Accuracy on ${name}`, unit: 'share', value, low, high, samples: labels.length }];
  });
  return (await Promise.all(measures)).flat();
}

/** Stores a model's figures that need no recipe: the domain's own, and its accuracy on each outside set. */
export async function measureModel(context: RunContext, baseline: Hash): Promise<void> {
  await context.results.once(kinds.measures(baseline), async () => {
    const own = await measuresOf(context, baseline, null);
    const outside = await outsideAccuracies(context, (await context.baseline(baseline)).target);
    return [...own, ...outside];
  });
}
