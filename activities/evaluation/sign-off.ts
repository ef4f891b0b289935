import { NO_GATE } from '../../core/recipes/gate.js';
import { searchNames } from '../../core/run/search-names.js';
import { type Outcomes, queriesOf } from '../../core/samples/outcomes.js';
import type { Hash } from '../../core/samples/target.js';
import { sum, uniqueBy } from '../../core/util/arrays.js';
import { type Case, gatedOut, worstOf } from '../../core/verdict/cases.js';
import { type Findings, furtherRecipes } from '../../core/verdict/further-recipes.js';
import { casesAgainst } from '../../db/cases.js';
import { type ExtraCases, kinds } from '../../db/kinds.js';
import type { RunContext } from '../context.js';
import { confirmedSoFar, measureCase } from '../measure/cases.js';
import { measureRecipe } from '../measure/recipes.js';
import { measureCurves } from './curves.js';
import { diagnose } from './diagnosis/index.js';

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

async function measureExtraCases(
  context: RunContext,
  hash: Hash,
  known: Case[],
  points: Findings['points'],
): Promise<ExtraCases> {
  const { results, config } = context;
  const baseline = await context.baseline(hash);
  const rounds = await results.series((round) => kinds.finalists(searchNames.round(round)), 1);
  const corners = [rounds[0], rounds[rounds.length - 1]].flatMap(({ corner }) => corner ?? []);
  const findings = { baseline, known, corners, points, rejected: await context.rejectedRecipes() };
  const recipes = furtherRecipes(findings, (await context.prepared()).operators, config.require);
  const further = await Promise.all(recipes.map((recipe) => measureCase(context, hash, recipe)));
  const combinations = known.filter(({ recipe }) => recipe.steps.length > 1);
  const worst = worstOf(combinations, baseline);
  const alone = await Promise.all(
    (worst?.recipe.steps ?? []).map((step) => measureCase(context, hash, { ...worst?.recipe, steps: [step] }, NO_GATE)),
  );
  const gated = config.require ? await withoutGate(context, hash, [...known, ...further]) : {};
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
    const met = (await results.get(kinds.modelScores(model)))?.met ?? [];
    const known = uniqueBy([...casesAgainst(hash, confirmed), ...met], ({ id }) => id);
    await results.once(kinds.extraCases(model), async () => {
      const points = sweeps.flatMap(({ points, figures }) =>
        points.map(({ step }, i) => ({ recipe: { steps: [step] }, flipRate: figures[model][i].flips?.value ?? 0 })),
      );
      return measureExtraCases(context, hash, known, points);
    });
    await diagnose(context, model, hash, known);
  }
  return { curves: sweeps.length };
}
