import { chunks, ranked, sum, uniqueBy } from '../../core/collections.js';
import { figuresOf, type Outcomes, queriesOf } from '../../core/outcomes.js';
import { familiesOf, type Recipe, recipeId } from '../../core/recipe.js';
import type { Figures, Group, ModelEvaluation } from '../../core/result.js';
import { argmax } from '../../core/scores.js';
import { classFragility, macroAuc, macroF1, mean, rate } from '../../core/statistics/index.js';
import { type Baseline, type Hash, isRight, type Split } from '../../core/target.js';
import { searchNames } from '../../db/searches.js';
import { type ModelScores, stepKeys } from '../../db/steps.js';
import { domainNamed } from '../../domains/index.js';
import type { RunContext } from '../context.js';
import { confirmationSamples, finalistSamples, measureRecipe } from '../measuring.js';
import { samplesPerJob } from '../models.js';
import { finalistsUpTo } from '../race.js';
import { measureModel, measuresOf } from './measures.js';
import { evaluationOf, evaluationSamples } from './plan.js';

/** So many of the best recipes stand for "seen" (of each of the latest rounds) and for "fresh". */
const LEADERS = 3;
const SEEN_ROUNDS = 3;
const SAMPLES_PER_ATTACK = 16;

type Part<K extends keyof ModelEvaluation, Extra = unknown> = Pick<ModelEvaluation, K> & { queries: number } & Extra;

async function cleanMetrics(
  context: RunContext,
  baseline: Baseline,
): Promise<Part<'accuracy' | 'macroF1' | 'auc' | 'fragility'>> {
  const { target } = baseline;
  const samples = await confirmationSamples(context);
  const parts = chunks(samples, samplesPerJob(target)).map((part) =>
    context.job('cleanProbabilities', { target, samples: part }),
  );
  const rows = (await Promise.all(parts)).flat();
  const truth = samples.map((sample) => baseline.labels[sample]);
  const { mean, max, infinite } = classFragility(truth, rows);
  return {
    accuracy: rate(samples.filter((sample) => isRight(baseline, sample)).length, samples.length),
    macroF1: macroF1(truth, rows.map(argmax)),
    auc: macroAuc(truth, rows),
    fragility: { mean, max, infinite },
    queries: samples.length,
  };
}

/** One search is noisy, so every model meets the fresh finalists of all of them. */
async function freshFinalists(context: RunContext): Promise<{ recipe: Recipe; foundAgainst: Group }[]> {
  const models = await context.steps.need(stepKeys.evaluated);
  const lists = await Promise.all(
    models.map(async ({ group }, model) => {
      const { finalists } = await context.steps.need(stepKeys.finalists(searchNames.fresh(model)));
      return finalists.map(({ recipe }) => ({ recipe, foundAgainst: group }));
    }),
  );
  return uniqueBy(lists.flat(), ({ recipe }) => recipeId(recipe));
}

async function freshMetrics(
  context: RunContext,
  hash: Hash,
): Promise<Part<'fresh' | 'byFamily' | 'seenAccuracy' | 'freshAccuracy' | 'gap', Pick<ModelScores, 'worst'>>> {
  const baseline = await context.baseline(hash);
  const { operators } = await context.prepared();
  let queries = 0;
  const measureOn = async (recipe: Recipe, samples: number[]): Promise<Outcomes> => {
    const [outcomes] = await measureRecipe(context, [hash], recipe, samples);
    queries += queriesOf(outcomes);
    return outcomes;
  };
  const confirmed = new Map<string, Promise<Outcomes>>();
  const confirm = (recipe: Recipe, split: Split = 'held-out'): Promise<Outcomes> => {
    const key = `${split} ${recipeId(recipe)}`;
    const outcomes =
      confirmed.get(key) ?? confirmationSamples(context, split).then((samples) => measureOn(recipe, samples));
    confirmed.set(key, outcomes);
    return outcomes;
  };
  const heldOut = async (recipe: Recipe): Promise<Figures> => figuresOf(await confirm(recipe), baseline);
  const accuracyUnder = async (recipes: Recipe[]): Promise<number | null> =>
    mean(
      (await Promise.all(recipes.map(heldOut))).flatMap(({ accuracyUnderChange }) => accuracyUnderChange?.value ?? []),
    );
  const described = async (recipe: Recipe): Promise<{ description: string; flips: Figures['flips'] }> => ({
    description: (await context.job('describeRecipes', { baseline: hash, recipes: [recipe] }))[0],
    flips: (await heldOut(recipe)).flips,
  });

  const samples = await finalistSamples(context);
  const met = await Promise.all(
    (await freshFinalists(context)).map(async (finalist) => ({
      ...finalist,
      families: familiesOf(finalist.recipe, operators),
      flipRate: figuresOf(await measureOn(finalist.recipe, samples), baseline).flips?.value ?? 0,
    })),
  );
  const worstFirst = ranked(met, ({ flipRate }) => flipRate);
  const familyLeaders = uniqueBy(
    worstFirst.filter(({ families }) => families.length === 1),
    ({ families }) => families[0],
  );
  const trainedRounds = (await context.steps.series(stepKeys.roundEnd, 1)).length;
  const seen = (await finalistsUpTo(context, Math.max(1, trainedRounds))).slice(0, SEEN_ROUNDS);
  const [seenAccuracy, freshAccuracy, byFamily] = await Promise.all([
    accuracyUnder(seen.flatMap((recipes) => recipes.slice(0, LEADERS))),
    accuracyUnder(worstFirst.slice(0, LEADERS).map(({ recipe }) => recipe)),
    Promise.all(
      familyLeaders.map(async ({ recipe, families }) => ({ family: families[0], ...(await described(recipe)) })),
    ),
  ]);
  const first = worstFirst.at(0);
  return {
    fresh: first
      ? {
          recipe: first.recipe,
          foundAgainst: first.foundAgainst,
          ...(await described(first.recipe)),
          measures: await measuresOf(context, hash, first.recipe),
        }
      : null,
    worst: first ? { search: await confirm(first.recipe, 'search'), heldOut: await confirm(first.recipe) } : null,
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
  const samples = await evaluationSamples(
    context,
    evaluation.attackSamples ?? (await context.prepared()).budget.attackSamples,
  );
  if (samples.length === 0 || !domainNamed(baseline.target.domain).attack)
    return { attack: null, survived: [], queries: 0 };
  const right = samples.filter((sample) => isRight(baseline, sample));
  const { config } = context;
  // With nothing to attack, one job still gives the attack's name.
  const parts = await Promise.all(
    (right.length > 0 ? chunks(right, SAMPLES_PER_ATTACK) : [[]]).map((part) =>
      context.job('attack', { baseline: hash, samples: part, evaluation, config, seed: config.seed }),
    ),
  );
  const results = parts.flatMap((part) => part.results);
  const unbroken = new Set(right.filter((_, i) => !results[i].broken));
  const queries = sum(results.map((result) => result.queries));
  return {
    attack: {
      name: parts[0].name,
      success: rate(right.length - unbroken.size, right.length),
      accuracy: rate(unbroken.size, samples.length),
      queries,
    },
    survived: samples.map((sample) => Number(unbroken.has(sample))),
    queries,
  };
}

export async function evaluateModel(context: RunContext, model: number): Promise<void> {
  await context.steps.once(stepKeys.modelScores(model), async () => {
    const models = await context.steps.need(stepKeys.evaluated);
    const { group, baseline: hash } = models[model];
    context.progress({
      phase: 'evaluate',
      detail: `fresh challenges and attack, ${group} model`,
      fraction: model / models.length,
    });
    const [
      { queries: cleanQueries, ...clean },
      { queries: freshQueries, worst, ...fresh },
      { queries, survived, attack },
    ] = await Promise.all([
      cleanMetrics(context, await context.baseline(hash)),
      freshMetrics(context, hash),
      attackMetrics(context, hash),
      measureModel(context, hash),
    ]);
    return { figures: { ...clean, ...fresh, attack }, worst, survived, queries: cleanQueries + freshQueries + queries };
  });
}
