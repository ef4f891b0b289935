import { basename } from 'node:path';
import { z } from 'zod';
import type { HardenConfig } from '../../core/config/schema.js';
import type { Arm } from '../../core/hardening/arms.js';
import { keepsAccuracy, stopReason } from '../../core/hardening/rounds.js';
import { type Recipe, recipeId } from '../../core/recipes/recipe.js';
import type { RoundTraining, StopReason } from '../../core/result/schema.js';
import { storedModelSchema } from '../../core/run/changes.js';
import { searchNames } from '../../core/run/search-names.js';
import { figuresOf, queriesOf } from '../../core/samples/outcomes.js';
import { accuracyOn, type Baseline, type Hash, type Target } from '../../core/samples/target.js';
import { range, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { percent, points } from '../../core/util/format.js';
import { deriveSeed } from '../../core/util/random.js';
import { flipRateIn } from '../../core/verdict/cases.js';
import { recordChange } from '../../db/changes.js';
import { kinds, type RoundStart } from '../../db/kinds.js';
import { roundSearchesOf } from '../../db/searches.js';
import { damagedArtifactIn } from '../../db/store-errors.js';
import type { StoredRun } from '../../db/stored-run.js';
import { withCompanionsOf } from '../../engine/model-files.js';
import type { RunContext } from '../context.js';
import { runCleanPass, withTrainedWeights } from '../measure/clean-pass.js';
import { confirmationSamples, finalistSamples, measureRecipe } from '../measure/recipes.js';
import { openSearch, type SearchPosition, spaceFor } from '../search/begin.js';

/** A model that the user hands in between rounds. `model` is as the signal brought it, and not yet checked. */
export interface Swap {
  id: string;
  model: unknown;
}

const swapSchema = z.object({ stored: storedModelSchema });

export function hardenOf({ config }: StoredRun): HardenConfig {
  if (!config.harden) throw new Error('The run has no "harden" section.');
  return config.harden;
}

/** The finalists of rounds 1 to `last` that nobody has rejected, the latest round first. */
export async function finalistsUpTo(context: StoredRun, last: number): Promise<Recipe[][]> {
  const rounds = await Promise.all(
    range(last, 1).map((round) => context.results.need(kinds.finalists(searchNames.round(round)))),
  );
  const rejected = new Set((await context.rejectedRecipes()).map(recipeId));
  return rounds
    .map(({ finalists }) => finalists.map(({ recipe }) => recipe).filter((recipe) => !rejected.has(recipeId(recipe))))
    .reverse();
}

/** The first target with the weights that an arm has after a round. */
export async function trainedTarget(context: StoredRun, arm: Arm, round: number): Promise<Target> {
  const [original] = (await context.prepared()).targets;
  const { model } = await context.results.need(kinds.trained(arm, round));
  return withTrainedWeights(original, arm, model);
}

/** A model that does not fit is turned away with a warning: a run of days must not die of it. */
async function adopt(context: RunContext, swap: Swap): Promise<{ baseline: Hash; name: string } | null> {
  const [original] = (await context.prepared()).targets;
  try {
    const given = swapSchema.safeParse(swap.model).data;
    if (!given)
      throw new UserError(
        `The worker reads no "path" that a signal names. Use "aeb swap ${context.runId} --model FILE".`,
      );
    const model = withCompanionsOf(original, given.stored);
    const replacement = { ...original, model, name: basename(model.main, '.onnx') };
    await context.job('checkReplacement', { original, replacement });
    return { baseline: await runCleanPass(context, replacement), name: replacement.name };
  } catch (error) {
    if (!(error instanceof UserError) || damagedArtifactIn(error)) throw error;
    await context.note(`A model was not swapped in. ${error.message}`, 'warning');
    return null;
  }
}

async function startOf(context: RunContext, round: number, swap: Swap | null): Promise<RoundStart> {
  const { results } = context;
  if (round === 1) {
    const [baseline] = await results.need(kinds.originals);
    return { baseline, reference: baseline, swap: null };
  }
  const adopted = swap && (await adopt(context, swap));
  if (adopted) {
    const description = `Round ${round} goes on with ${adopted.name}, which was swapped in. The controls did not get it.`;
    await recordChange(context.db, { runId: context.runId, id: swap.id, kind: 'swap', description });
    await context.note(description);
    return { baseline: adopted.baseline, reference: adopted.baseline, swap: { id: swap.id, name: adopted.name } };
  }
  const { reference } = await results.need(kinds.roundStart(round - 1));
  const { baseline } = await results.need(kinds.roundEnd(round - 1));
  return { baseline, reference, swap: swap && { id: swap.id, name: null } };
}

/** Opens a round's search. The first is against all the user's models, the later ones against the hardened one. */
export async function beginRound(
  context: RunContext,
  round: number,
  swap: Swap | null,
): Promise<SearchPosition & { swapId: string | null }> {
  const { results, config, request } = context;
  const start = await results.once(kinds.roundStart(round), () => startOf(context, round, swap));
  const earlier = await finalistsUpTo(context, round - 1);
  const position = await openSearch(
    context,
    searchNames.round(round),
    async () => {
      const baselines = round === 1 ? await results.need(kinds.originals) : [start.baseline];
      const seed = round === 1 ? config.seed : deriveSeed(config.seed, 'round', round);
      return { baselines, space: await spaceFor(context, baselines, seed) };
    },
    {
      inherited: earlier[0] ?? request.inherited,
      collected: [...request.collected, ...earlier.flat()],
      injected: (await results.get(kinds.injected(round))) ?? [],
    },
  );
  return { ...position, swapId: start.swap?.id ?? null };
}

/** Why hardening ends with this round's search, or null if the round retrains. */
export async function decideStop(context: StoredRun, round: number): Promise<StopReason | null> {
  const { results } = context;
  const { reason } = await results.once(kinds.roundStop(round), async () => {
    const rounds = await results.series((each) => kinds.finalists(searchNames.round(each)), 1);
    const trainings = await results.series((each) => kinds.trained('hardened', each), 1);
    const searches = await roundSearchesOf(context.db, context.runId);
    const first = await results.get(kinds.roundEnd(1));
    const worked = sum([...trainings, ...searches].map(({ seconds }) => seconds));
    return {
      reason: stopReason(
        hardenOf(context),
        rounds.map(({ finalists }, i) => (i === 0 ? first?.ownFlipRate : undefined) ?? finalists[0]?.flipRate ?? 0),
        worked,
      ),
    };
  });
  return reason;
}

/**
 * The first search's flip rates are means over all the user's models, and the later ones are of the first model's
 * successors. To compare like with like, the first finalists are measured on that model alone.
 */
async function firstModelAlone(context: RunContext): Promise<{ ownFlipRate?: number; queries: number }> {
  const [hash, ...others] = await context.results.need(kinds.originals);
  if (others.length === 0) return { queries: 0 };
  const { finalists } = await context.results.need(kinds.finalists(searchNames.round(1)));
  const [baseline, samples] = [await context.baseline(hash), await finalistSamples(context)];
  const outcomes = (
    await Promise.all(finalists.map(({ recipe }) => measureRecipe(context, [hash], recipe, samples)))
  ).flat();
  return {
    ownFlipRate: Math.max(0, ...outcomes.map((each) => flipRateIn({ outcomes: each }, baseline))),
    queries: sum(outcomes.map(queriesOf)),
  };
}

/** `models` are those before and after the round's training. */
function describeRound(
  round: number,
  { kept, cleanDrop, before, after }: RoundTraining,
  models: Baseline[],
  maxCleanDrop: number,
): string {
  const clean = models.map((each) => percent(accuracyOn(each, 'held-out'))).join(' -> ');
  const changed =
    before && after && [before, after].map((each) => percent(each.accuracyUnderChange?.value ?? null)).join(' -> ');
  const heldOut = `Held out: clean accuracy ${clean}${changed ? `, under the first challenge ${changed}` : ''}.`;
  if (kept) return `Round ${round} was kept. ${heldOut}`;
  return (
    `Round ${round} is a regression and was rolled back: it cost ${points(cleanDrop)} of clean accuracy on the search ` +
    `split, and harden.maxCleanDrop allows ${points(maxCleanDrop)}. ${heldOut}`
  );
}

/** Keeps a round's model or rolls it back, by the search split, and then reports on it from the held-out one. */
export async function judgeRound(
  context: RunContext,
  round: number,
): Promise<Pick<RoundTraining, 'kept' | 'cleanDrop'>> {
  const { results } = context;
  const { training } = await results.once(kinds.roundEnd(round), async () => {
    const start = await results.need(kinds.roundStart(round));
    const { steps: trainedSteps, learningRate, anchor, loss } = await results.need(kinds.trained('hardened', round));
    const detail = `round ${round}, scoring the new model`;
    const hash = await runCleanPass(context, await trainedTarget(context, 'hardened', round), (fraction) =>
      context.progress({ phase: 'train', detail, round, fraction }),
    );
    const [candidate, reference] = await context.baselines([hash, start.reference]);
    const cleanDrop = accuracyOn(reference, 'search') - accuracyOn(candidate, 'search');
    const { maxCleanDrop } = hardenOf(context);
    const kept = keepsAccuracy(cleanDrop, maxCleanDrop);

    const samples = await confirmationSamples(context);
    const leader = (await finalistsUpTo(context, round))[0].at(0);
    const [outcomes] = leader ? await measureRecipe(context, [hash], leader, samples) : [];
    const confirmed = await results.series((place) => kinds.confirmation(searchNames.round(round), place), 0);
    const challenge = leader ? recipeId(leader) : null;
    const before = confirmed.find((each) => each.challenge.id === challenge)?.challenge.targets[0] ?? null;
    const after = outcomes ? figuresOf(outcomes, candidate) : null;
    const training = { steps: trainedSteps, learningRate, anchor, loss, kept, cleanDrop, challenge, before, after };
    const models = [await context.baseline(start.baseline), candidate];
    await context.note(describeRound(round, training, models, maxCleanDrop), kept ? 'info' : 'warning');
    const { ownFlipRate, queries = 0 } = round === 1 ? await firstModelAlone(context) : {};
    return {
      ownFlipRate,
      baseline: kept ? hash : start.baseline,
      queries: queries + candidate.keys.length + (outcomes ? queriesOf(outcomes) : 0),
      training,
    };
  });
  return { kept: training.kept, cleanDrop: training.cleanDrop };
}
