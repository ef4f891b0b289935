import { hasSliceLimits } from '../../core/config/requirements.js';
import { NO_GATE } from '../../core/recipes/gate.js';
import { type Recipe, recipeId } from '../../core/recipes/recipe.js';
import { searchNames } from '../../core/run/search-names.js';
import { type Outcomes, queriesOf } from '../../core/samples/outcomes.js';
import type { Hash } from '../../core/samples/target.js';
import { strongestSteps } from '../../core/search/corners.js';
import { isNearAny } from '../../core/search/neighbours.js';
import { ranked, sum, uniqueBy } from '../../core/util/arrays.js';
import { type Case, flipRateIn, gatedOut, worstOf } from '../../core/verdict/cases.js';
import { casesAgainst } from '../../db/cases.js';
import { rejectedRecipes } from '../../db/changes.js';
import { type ExtraCases, kinds, type MeasuredSweep } from '../../db/kinds.js';
import type { RunContext } from '../context.js';
import { confirmedSoFar, measureCase } from '../known-cases.js';
import { measureRecipe } from '../measuring.js';
import { measureCurves } from './curves.js';

/** A curve's points with their flip rates for one model, highest first. */
function highestPoints(sweeps: MeasuredSweep[], model: number): { recipe: Recipe; flipRate: number }[] {
  const points = sweeps.flatMap(({ points, figures }) =>
    points.map(({ step }, i) => ({ recipe: { steps: [step] }, flipRate: figures[model][i].flips?.value ?? 0 })),
  );
  return ranked(points, ({ flipRate }) => flipRate);
}

/**
 * What could be worse than the challenges: the worst corner whole, since pruning may have cut a step that matters; a
 * curve's point that came out as high; and each operator at its strongest where the search found nothing or slices
 * have limits, since the search looks for what is worst overall.
 */
async function furtherRecipes(
  context: RunContext,
  hash: Hash,
  known: Case[],
  points: ReturnType<typeof highestPoints>,
): Promise<Recipe[]> {
  const { results, config } = context;
  const { operators } = await context.prepared();
  const baseline = await context.baseline(hash);
  const rounds = await results.series((round) => kinds.finalists(searchNames.round(round)), 1);
  const corners = [rounds[0], rounds[rounds.length - 1]].flatMap(({ corner }) => corner ?? []);
  const rejected = await rejectedRecipes(context.db, context.run);
  const isAllowed = (recipe: Recipe): boolean => !isNearAny(recipe, rejected, operators);
  const highest = Math.max(0, ...known.map((each) => flipRateIn(each, baseline)));
  const point = points.filter(({ recipe, flipRate }) => flipRate >= highest && isAllowed(recipe)).slice(0, 1);
  const needsEnds = config.require && (known.length === 0 || hasSliceLimits(config.require));
  const ends = needsEnds ? operators.flatMap(strongestSteps).map((step) => ({ steps: [step] })) : [];
  return uniqueBy([...corners, ...point.map(({ recipe }) => recipe), ...ends], recipeId).filter(
    (recipe) => isAllowed(recipe) && !known.some(({ id }) => id === recipeId(recipe)),
  );
}

/** A pass must not rest on the gate, so the changes that it turned away are put to the model too. */
async function withoutGate(context: RunContext, hash: Hash, cases: Case[]): Promise<Record<string, Outcomes>> {
  const baseline = await context.baseline(hash);
  const entries = cases.map(async ({ id, recipe, outcomes }): Promise<[string, Outcomes][]> => {
    const samples = gatedOut(outcomes, baseline);
    if (samples.length === 0) return [];
    return [[id, (await measureRecipe(context, [hash], recipe, samples, { gate: NO_GATE }))[0]]];
  });
  return Object.fromEntries((await Promise.all(entries)).flat());
}

async function signModel(
  context: RunContext,
  hash: Hash,
  known: Case[],
  points: ReturnType<typeof highestPoints>,
): Promise<ExtraCases> {
  const recipes = await furtherRecipes(context, hash, known, points);
  const further = await Promise.all(recipes.map((recipe) => measureCase(context, hash, recipe)));
  const combinations = known.filter(({ recipe }) => recipe.steps.length > 1);
  const worst = worstOf(combinations, await context.baseline(hash));
  const alone = await Promise.all(
    (worst?.recipe.steps ?? []).map((step) => measureCase(context, hash, { ...worst?.recipe, steps: [step] }, NO_GATE)),
  );
  const gated = context.config.require ? await withoutGate(context, hash, [...known, ...further]) : {};
  const measured = [...[...further, ...alone].map(({ outcomes }) => outcomes), ...Object.values(gated)];
  return {
    further,
    combination: worst ? { id: worst.id, alone } : null,
    gatedOut: gated,
    queries: sum(measured.map(queriesOf)),
  };
}

/** Measures what the verdict needs beyond the challenges, for the user's models and the hardened one. */
export async function signOff(context: RunContext): Promise<{ curves: number }> {
  const { results } = context;
  const originals = await results.need(kinds.originals);
  const hardened = (await results.get(kinds.evaluatedModels))?.find(({ group }) => group === 'hardened');
  // In this order, each keeps its place among the run's models.
  const hashes = hardened ? [...originals, hardened.baseline] : originals;
  const sweeps = await measureCurves(context, hashes);
  const confirmed = await confirmedSoFar(context);
  for (const [model, hash] of hashes.entries()) {
    context.progress({ phase: 'evaluate', detail: 'measuring the worst case', fraction: model / hashes.length });
    await results.once(kinds.extraCases(model), async () => {
      const met = (await results.get(kinds.modelScores(model)))?.met ?? [];
      const known = uniqueBy([...casesAgainst(hash, confirmed), ...met], ({ id }) => id);
      return signModel(context, hash, known, highestPoints(sweeps, model));
    });
  }
  return { curves: sweeps.length };
}
