import { type Recipe, recipeId } from '../../core/recipes/recipe.js';
import type { Figures, ModelEvaluation } from '../../core/result/schema.js';
import { figuresOf, type Outcomes, queriesOf } from '../../core/samples/outcomes.js';
import { type Baseline, cleanAccuracy, clustersOf, type Hash, passesClean } from '../../core/samples/target.js';
import { mean, shareOf } from '../../core/statistics/index.js';
import { chunks, ranked, sum } from '../../core/util/arrays.js';
import { type Case, flipRateIn, worstOf } from '../../core/verdict/cases.js';
import { byRecipe, freshLeaders, seenLeaders } from '../../core/verdict/pooling.js';
import { casesAgainst } from '../../db/cases.js';
import { kinds, type ModelScores } from '../../db/kinds.js';
import { domainNamed } from '../../domains/index.js';
import { classMetrics, hasClasses, NO_CLASS_METRICS } from '../../tasks/classes.js';
import type { RunContext } from '../context.js';
import { confirmedSoFar, measureCase } from '../measure/cases.js';
import { inParts } from '../measure/clean-pass.js';
import { measureModel, measuresOf } from '../measure/domain-measures.js';
import { confirmationSamples, finalistSamples, firstSamples, measureRecipe } from '../measure/recipes.js';
import { finalistsUpTo } from '../round/index.js';
import { foundRecipes } from './choose.js';
import { evaluationOf } from './plan.js';

const SAMPLES_PER_ATTACK = 16;

type Part<K extends keyof ModelEvaluation, Extra = unknown> = Pick<ModelEvaluation, K> & { queries: number } & Extra;

async function cleanMetrics(
  context: RunContext,
  baseline: Baseline,
): Promise<Part<'accuracy' | 'macroF1' | 'auc' | 'fragility'>> {
  const { target } = baseline;
  if (target.unlabelled) return { accuracy: null, ...NO_CLASS_METRICS, queries: 0 };
  const samples = await confirmationSamples(context);
  const accuracy = cleanAccuracy(baseline, samples);
  if (!hasClasses(baseline)) return { accuracy, ...NO_CLASS_METRICS, queries: 0 };
  const parts = await inParts(target, samples, (part) => context.job('cleanProbabilities', { target, samples: part }));
  return { accuracy, ...classMetrics(baseline, samples, parts.flat()), queries: samples.length };
}

async function freshMetrics(
  context: RunContext,
  hash: Hash,
): Promise<
  Part<'fresh' | 'byFamily' | 'seenAccuracy' | 'freshAccuracy' | 'gap', Pick<ModelScores, 'worst' | 'pooled' | 'met'>>
> {
  const baseline = await context.baseline(hash);
  const { operators } = await context.prepared();
  let queries = 0;
  const counted = (outcomes: Outcomes): Outcomes => {
    queries += queriesOf(outcomes);
    return outcomes;
  };
  const measureOn = async (recipe: Recipe, samples: number[]): Promise<Outcomes> =>
    counted((await measureRecipe(context, [hash], recipe, samples))[0]);
  const confirmed = await confirmedSoFar(context);
  const known = casesAgainst(hash, confirmed);
  const cases = new Map(known.map((each) => [each.id, Promise.resolve(each)]));
  const confirm = (recipe: Recipe): Promise<Case> => {
    const measured =
      cases.get(recipeId(recipe)) ??
      measureCase(context, hash, recipe).then((each) => ({ ...each, outcomes: counted(each.outcomes) }));
    cases.set(recipeId(recipe), measured);
    return measured;
  };
  const heldOut = async (recipe: Recipe): Promise<Figures> => figuresOf((await confirm(recipe)).outcomes, baseline);
  const accuracyUnder = async (recipes: Recipe[]): Promise<number | null> =>
    mean(
      (await Promise.all(recipes.map(heldOut))).flatMap(({ accuracyUnderChange }) => accuracyUnderChange?.value ?? []),
    );
  const described = async (recipe: Recipe): Promise<{ description: string; flips: Figures['flips'] }> => ({
    description: (await confirm(recipe)).description,
    flips: (await heldOut(recipe)).flips,
  });

  const samples = await finalistSamples(context);
  const found = await foundRecipes(context, confirmed);
  const tried = await Promise.all(
    byRecipe([...found.fresh, ...found.pooled]).map(async (each) => ({
      ...each,
      outcomes: await measureOn(each.recipe, samples),
    })),
  );
  const worstFirst = ranked(tried, (each) => flipRateIn(each, baseline));
  const leaders = freshLeaders(worstFirst, found, operators);
  const trainedRounds = (await context.results.series(kinds.roundEnd, 1)).length;
  const [seenAccuracy, freshAccuracy, byFamily] = await Promise.all([
    accuracyUnder(seenLeaders(await finalistsUpTo(context, Math.max(1, trainedRounds)))),
    accuracyUnder(leaders.overall.map(({ recipe }) => recipe)),
    Promise.all(leaders.byFamily.map(async ({ recipe, family }) => ({ family, ...(await described(recipe)) }))),
  ]);
  // Each recipe that has a held-out figure counts, so that the worst case is never below one that the result shows.
  const measured = [...found.pooled, ...worstFirst.slice(0, 1), ...leaders.overall, ...leaders.byFamily];
  const met = await Promise.all(
    byRecipe(measured).map(async ({ recipe, foundAgainst }) => ({ ...(await confirm(recipe)), foundAgainst })),
  );
  const worst = worstOf(met, baseline);
  return {
    fresh: worst
      ? {
          recipe: worst.recipe,
          foundAgainst: worst.foundAgainst,
          ...(await described(worst.recipe)),
          validShare: figuresOf(worst.outcomes, baseline).valid?.value ?? 0,
          measures: await measuresOf(context, hash, worst.recipe),
        }
      : null,
    worst: worst ? { search: worstFirst[0].outcomes, heldOut: worst.outcomes } : null,
    pooled: found.pooled.map(({ recipe }) => recipeId(recipe)),
    met: met.filter(({ id }) => !known.some((each) => each.id === id)),
    byFamily,
    seenAccuracy,
    freshAccuracy,
    gap: seenAccuracy === null || freshAccuracy === null ? null : seenAccuracy - freshAccuracy,
    queries,
  };
}

async function attackMetrics(context: RunContext, hash: Hash): Promise<Part<'attack', Pick<ModelScores, 'survived'>>> {
  const evaluation = evaluationOf(context);
  const baseline = await context.baseline(hash);
  const samples = await firstSamples(context, 'held-out', (usual) => evaluation.attackSamples ?? usual.attackSamples);
  if (samples.length === 0 || !hasClasses(baseline) || !domainNamed(baseline.target.domain).change.attack)
    return { attack: null, survived: [], queries: 0 };
  const right = samples.filter((sample) => passesClean(baseline, sample));
  const { config } = context;
  // With nothing to attack, one job still gives the attack's name.
  const parts = await Promise.all(
    (right.length > 0 ? chunks(right, SAMPLES_PER_ATTACK) : [[]]).map((part) =>
      context.job('attack', { baseline: hash, samples: part, evaluation, config, seed: config.seed }),
    ),
  );
  const results = parts.flatMap((part) => part.results);
  const unbroken = new Set(right.filter((_, i) => !results[i].broken));
  const survived = samples.map((sample) => Number(unbroken.has(sample)));
  const queries = sum(results.map((result) => result.queries));
  return {
    attack: {
      name: parts[0].name,
      success: shareOf(
        right.map((sample) => !unbroken.has(sample)),
        clustersOf(baseline, right),
      ),
      accuracy: shareOf(survived, clustersOf(baseline, samples)),
      queries,
    },
    survived,
    queries,
  };
}

export async function evaluateModel(context: RunContext, model: number): Promise<void> {
  await context.results.once(kinds.modelScores(model), async () => {
    const models = await context.results.need(kinds.evaluatedModels);
    const { group, baseline: hash } = models[model];
    context.progress({
      phase: 'evaluate',
      detail: `fresh challenges and attack, ${group} model`,
      fraction: model / models.length,
    });
    const [
      { queries: cleanQueries, ...clean },
      { queries: freshQueries, worst, pooled, met, ...fresh },
      { queries, survived, attack },
    ] = await Promise.all([
      cleanMetrics(context, await context.baseline(hash)),
      freshMetrics(context, hash),
      attackMetrics(context, hash),
      measureModel(context, hash),
    ]);
    return {
      figures: { ...clean, ...fresh, attack },
      worst,
      pooled,
      met,
      survived,
      queries: cleanQueries + freshQueries + queries,
    };
  });
}
