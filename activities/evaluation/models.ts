import { familiesOf, type Recipe, recipeId } from '../../core/recipes/recipe.js';
import type { Figures, Group, ModelEvaluation } from '../../core/result/schema.js';
import { searchNames } from '../../core/run/search-names.js';
import { figuresOf, type Outcomes, queriesOf } from '../../core/samples/outcomes.js';
import { type Baseline, cleanAccuracy, clustersOf, type Hash, passesClean } from '../../core/samples/target.js';
import { mean, shareOf } from '../../core/statistics/index.js';
import { chunks, ranked, sum, uniqueBy } from '../../core/util/arrays.js';
import { type Case, flipRateIn, worstOf } from '../../core/verdict/cases.js';
import { casesAgainst } from '../../db/cases.js';
import { kinds, type ModelScores } from '../../db/kinds.js';
import { domainNamed } from '../../domains/index.js';
import { classMetrics, hasClasses, NO_CLASS_METRICS } from '../../tasks/classes.js';
import type { RunContext } from '../context.js';
import { confirmedSoFar, measureCase } from '../known-cases.js';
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
  if (target.unlabelled) return { accuracy: null, ...NO_CLASS_METRICS, queries: 0 };
  const samples = await confirmationSamples(context);
  const accuracy = cleanAccuracy(baseline, samples);
  if (!hasClasses(baseline)) return { accuracy, ...NO_CLASS_METRICS, queries: 0 };
  const parts = chunks(samples, samplesPerJob(target)).map((part) =>
    context.job('cleanProbabilities', { target, samples: part }),
  );
  const rows = (await Promise.all(parts)).flat();
  return { accuracy, ...classMetrics(baseline, samples, rows), queries: samples.length };
}

interface Found {
  recipe: Recipe;
  foundAgainst: Group;
}

const byRecipe = <T extends { recipe: Recipe }>(list: T[]): T[] => uniqueBy(list, ({ recipe }) => recipeId(recipe));

/**
 * One search is noisy, so every model meets what all of them found. `fresh` has each fresh finalist. `pooled` has the
 * first of each fresh search, and all that the rounds confirmed against any of the models.
 */
async function foundRecipes(context: RunContext): Promise<{ fresh: Found[]; pooled: Found[] }> {
  const models = await context.results.need(kinds.evaluatedModels);
  const confirmed = await confirmedSoFar(context);
  const lists = await Promise.all(
    models.map(async ({ group }, model) => {
      const { finalists } = await context.results.need(kinds.finalists(searchNames.fresh(model)));
      return finalists.map(({ recipe }) => ({ recipe, foundAgainst: group }));
    }),
  );
  const known = models.flatMap(({ group, baseline }) =>
    casesAgainst(baseline, confirmed).map(({ recipe }) => ({ recipe, foundAgainst: group })),
  );
  // The result also shows the hardened model under the first challenge of some rounds in between.
  const crossed = (await context.results.get(kinds.roundMatrix))?.challenges ?? [];
  const ends = await context.results.series(kinds.roundEnd, 1);
  const between = ends.flatMap((end, i) =>
    confirmed[i].confirmations
      .slice(0, 1)
      .filter(
        ({ challenge }) => crossed.includes(challenge.id) || models.some(({ baseline }) => baseline === end.baseline),
      )
      .map(({ challenge }): Found => ({ recipe: challenge.recipe, foundAgainst: 'hardened' })),
  );
  return {
    fresh: byRecipe(lists.flat()),
    pooled: byRecipe([...known, ...between, ...lists.flatMap((list) => list.slice(0, 1))]),
  };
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
  const known = casesAgainst(hash, await confirmedSoFar(context));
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
  const { fresh, pooled } = await foundRecipes(context);
  const tried = await Promise.all(
    byRecipe([...fresh, ...pooled]).map(async (found, place) => ({
      ...found,
      isFresh: place < fresh.length,
      families: familiesOf(found.recipe, operators),
      flipRate: flipRateIn({ outcomes: await measureOn(found.recipe, samples) }, baseline),
    })),
  );
  const allFirst = ranked(tried, ({ flipRate }) => flipRate);
  const worstFirst = allFirst.filter(({ isFresh }) => isFresh);
  const familyLeaders = uniqueBy(
    worstFirst.filter(({ families }) => families.length === 1),
    ({ families }) => families[0],
  );
  const trainedRounds = (await context.results.series(kinds.roundEnd, 1)).length;
  const seen = (await finalistsUpTo(context, Math.max(1, trainedRounds))).slice(0, SEEN_ROUNDS);
  const [seenAccuracy, freshAccuracy, byFamily] = await Promise.all([
    accuracyUnder(seen.flatMap((recipes) => recipes.slice(0, LEADERS))),
    accuracyUnder(worstFirst.slice(0, LEADERS).map(({ recipe }) => recipe)),
    Promise.all(
      familyLeaders.map(async ({ recipe, families }) => ({ family: families[0], ...(await described(recipe)) })),
    ),
  ]);
  // Each recipe that has a held-out figure counts, so that the worst case is never below one that the result shows.
  const measured = [...pooled, ...allFirst.slice(0, 1), ...worstFirst.slice(0, LEADERS), ...familyLeaders];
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
    worst: worst
      ? {
          search: await measureOn(allFirst[0].recipe, await confirmationSamples(context, 'search')),
          heldOut: worst.outcomes,
        }
      : null,
    pooled: pooled.map(({ recipe }) => recipeId(recipe)),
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
  const samples = await evaluationSamples(
    context,
    evaluation.attackSamples ?? (await context.prepared()).budget.attackSamples,
  );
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
