import { keepsAccuracy } from '../../core/hardening/rounds.js';
import { searchNames } from '../../core/run/search-names.js';
import type { Outcomes } from '../../core/samples/outcomes.js';
import { accuracyOn, type Hash } from '../../core/samples/target.js';
import { ranked } from '../../core/util/arrays.js';
import { percent } from '../../core/util/format.js';
import { robustShare } from '../../core/verdict/cases.js';
import { type PooledRecipes, poolRecipes } from '../../core/verdict/pooling.js';
import { type Confirmed, casesAgainst } from '../../db/cases.js';
import { type EvaluatedModel, kinds } from '../../db/kinds.js';
import type { StoredRun } from '../../db/stored-run.js';
import type { RunContext } from '../context.js';
import { confirmedSoFar } from '../measure/cases.js';
import { firstSamples, measureRecipe } from '../measure/recipes.js';
import { hardenOf } from '../round/index.js';

/** What all the searches have found against any of the models. */
export async function foundRecipes(context: StoredRun, confirmed: Confirmed[]): Promise<PooledRecipes> {
  const { results } = context;
  const models = await results.need(kinds.searchedModels);
  const inMatrix = (await results.get(kinds.roundMatrix))?.challenges ?? [];
  // The result also shows the hardened model under the first challenge of some rounds in between.
  const shown = (await results.series(kinds.roundEnd, 1)).flatMap((end, i) => {
    const first = confirmed[i].confirmations.at(0)?.challenge;
    return first && (inMatrix.includes(first.id) || models.some(({ baseline }) => baseline === end.baseline))
      ? [first]
      : [];
  });
  const searched = models.map(async ({ group, baseline }, model) => ({
    group,
    confirmed: casesAgainst(baseline, confirmed),
    fresh: (await results.need(kinds.finalists(searchNames.fresh(model)))).finalists,
  }));
  return poolRecipes(await Promise.all(searched), shown);
}

/** For each model, its outcomes under each pooled challenge. */
export async function underPooled(context: RunContext, models: Hash[], samples: number[]): Promise<Outcomes[][]> {
  const { pooled } = await foundRecipes(context, await confirmedSoFar(context));
  const byRecipe = await Promise.all(pooled.map(({ recipe }) => measureRecipe(context, models, recipe, samples)));
  return models.map((_, model) => byRecipe.map((outcomes) => outcomes[model]));
}

async function withBestAsHardened(context: RunContext, models: EvaluatedModel[]): Promise<EvaluatedModel[]> {
  const [evolved, ...controls] = models.filter(({ group }) => group !== 'original');
  if (controls.length === 0) return models;
  context.progress({ phase: 'evaluate', detail: 'choosing the best arm' });
  const accuracyOf = async (hash: Hash): Promise<number> => accuracyOn(await context.baseline(hash), 'search');
  const starts = await context.results.series(kinds.roundStart, 1);
  const reference = await accuracyOf(starts[starts.length - 1].reference);
  const accuracies = await Promise.all(controls.map(({ baseline }) => accuracyOf(baseline)));
  // A control is never rolled back, so its clean accuracy is held to the limit here.
  const arms = [
    evolved,
    ...controls.filter((_, i) => keepsAccuracy(reference - accuracies[i], hardenOf(context).maxCleanDrop)),
  ];
  const hashes = arms.map(({ baseline }) => baseline);
  const { finalistSamples } = context.config.search;
  const samples = await firstSamples(context, 'search', (usual) => 2 * (finalistSamples ?? usual.finalistSamples));
  const [outcomes, baselines] = [await underPooled(context, hashes, samples), await context.baselines(hashes)];
  const robust = baselines.map((baseline, i) => robustShare(outcomes[i], baseline, samples)?.value ?? 0);
  const [place] = ranked([...arms.keys()], (i) => robust[i]);
  const best = arms[place];
  const trainedBy = hardenOf(context).controls.find((control) => control === best.group);
  if (!trainedBy) return models;
  await context.note(
    `The ${trainedBy} control's model is handed over: its robust accuracy on the search split is ${percent(robust[place])}, ` +
      `against ${percent(robust[0])} with evolved recipes.`,
  );
  return [
    ...models.filter(({ group }) => group === 'original'),
    { ...best, group: 'hardened', trainedBy },
    { ...evolved, group: 'evolved' },
    ...controls.filter((control) => control !== best),
  ];
}

/** The user gets the model with the highest robust accuracy on the search split, whichever arm trained it. */
export async function chooseModel(context: RunContext): Promise<{ arm: string | null }> {
  const { results } = context;
  const models = await results.once(kinds.evaluatedModels, async () =>
    withBestAsHardened(context, await results.need(kinds.searchedModels)),
  );
  const hardened = models.find(({ group }) => group === 'hardened');
  return { arm: hardened ? (hardened.trainedBy ?? 'evolved') : null };
}
