import { finalistsUpTo } from '../../activities/round/index.js';
import type { StopReason } from '../../core/result/schema.js';
import { searchNames } from '../../core/run/search-names.js';
import { mean } from '../../core/statistics/index.js';
import { range, ranked, sum } from '../../core/util/arrays.js';
import { count, percent } from '../../core/util/format.js';
import { kinds } from '../../db/kinds.js';
import { type Adaptation, adaptationsOf, examplesOf } from '../adaptation/prompt.js';
import { trainerOf, trainSolver } from '../adaptation/trainer.js';
import type { AgentConfig } from '../config.js';
import { spendingOf } from '../db/episodes.js';
import { agentKinds } from '../db/kinds.js';
import { scoresOf } from '../episodes/results.js';
import { fingerprintOf, specsOf, type TaskSpec, type Variant } from '../families/task-space.js';
import { type Scoring, searchSpecs } from '../search/scoring.js';
import { storeSolver } from '../solvers/stored.js';
import { differences, present } from '../statistics/diagnosticity.js';
import { type AgentContext, SHARES } from './context.js';
import { scoringOf } from './search.js';
import { playSurvey } from './survey.js';

function hardenOf({ config: { harden } }: AgentContext): NonNullable<AgentConfig['harden']> {
  if (!harden) throw new Error('The run has no "harden" section.');
  return harden;
}

/** The first of each list, then the second of each, so that any start of the result is balanced. */
function inTurns<T>(lists: T[][]): T[] {
  const longest = Math.max(0, ...lists.map(({ length }) => length));
  return range(longest).flatMap((place) => lists.flatMap((list) => list.slice(place, place + 1)));
}

/** The benchmark on which every round is measured: the first round's challenges with their held-out tasks. */
async function benchmarkSpecs({ results }: AgentContext): Promise<TaskSpec[]> {
  const confirmations = await results.series((place) => agentKinds.confirmation(searchNames.round(1), place), 0);
  return inTurns(confirmations.map(({ rows }) => rows.map(({ spec }) => spec)));
}

async function heldOutFingerprints(context: AgentContext): Promise<Set<string>> {
  const { rows } = await context.results.need(agentKinds.survey);
  const specs = [...(await benchmarkSpecs(context)), ...rows.map(({ spec }) => spec)];
  const tasks = await Promise.all(specs.map((spec) => context.runner.task(spec)));
  return new Set(tasks.map(fingerprintOf));
}

async function variantsOf(context: AgentContext, scoring: Scoring, round: number): Promise<Variant[]> {
  return Promise.all((await finalistsUpTo(context.run, round))[0].map(scoring.variantOf));
}

/** The worker that trains may not be the one that has greeted the agents. */
export async function checkAdaptation(context: AgentContext): Promise<void> {
  const [runner, [solver]] = [context.runner, await context.solvers(1)];
  if (hardenOf(context).method === 'trainer') trainerOf(runner.parts.agents, solver.agent);
  await runner.check([solver]);
}

/** Why no adaptation follows this round's search, if none does. */
export async function decideAdaptation(context: AgentContext, round: number): Promise<StopReason | null> {
  const { reason } = await context.results.once(kinds.roundStop(round), async () => {
    if (round > hardenOf(context).rounds) return { reason: 'rounds' as const };
    const isSpent = ((await context.allowance(`before round ${round}`, 1))?.tokens ?? 1) === 0;
    if (isSpent) return { reason: 'tokens' as const };
    const [finalists] = await finalistsUpTo(context.run, round);
    if (finalists.length > 0) return { reason: null };
    const wasCutShort = await context.results.get(agentKinds.lastGeneration(searchNames.round(round)));
    return { reason: wasCutShort ? ('tokens' as const) : ('plateau' as const) };
  });
  return reason;
}

/** Makes the ways in which the solver might go on, from the search split alone. */
export async function adaptAgent(context: AgentContext, round: number): Promise<void> {
  await context.results.once(agentKinds.adaptations(round), async (): Promise<Adaptation[]> => {
    context.run.progress({ phase: 'train', detail: `round ${round}, adapting the solver`, round });
    const [harden, scoring] = [hardenOf(context), await scoringOf(context, round)];
    const { runner, space } = scoring;
    const [solver] = scoring.solvers;
    const [variants, heldOut] = [await variantsOf(context, scoring, round), await heldOutFingerprints(context)];
    if (harden.method === 'prompt') {
      const results = variants.map((each) =>
        runner.play([solver], searchSpecs(each, space, space.settings.firstSamples ?? 0)),
      );
      return adaptationsOf(runner, solver, await Promise.all(results), heldOut, harden);
    }
    const each = Math.ceil(harden.trainSamples / variants.length);
    const specs = inTurns(variants.map((variant, place) => specsOf(variant, [space.seed, 'train', place], each)));
    const examples = (await examplesOf(runner, specs.slice(0, harden.trainSamples), heldOut)).filter(
      (one) => one !== null,
    );
    const folder = await context.run.store.workFolder(context.run.runId, `round-${round}`);
    const trained = await trainSolver(runner.parts, solver, examples, { round, folder });
    return [{ solver: trained, change: `training on ${count(examples.length)} worked examples` }];
  });
}

/** The adaptation that does best on further tasks of the search split, unless all do worse than the solver as it is. */
async function choose(
  context: AgentContext,
  scoring: Scoring,
  round: number,
  adaptations: Adaptation[],
): Promise<Adaptation | null> {
  const { space } = scoring;
  const [[solver], [first]] = [scoring.solvers, adaptations];
  if (!first) return null;
  // A model that was trained in place has no earlier self to go back to.
  if (first.solver.trained && first.solver.trained.model === solver.trained?.model) return first;
  const variants = await variantsOf(context, scoring, round);
  const specs = inTurns(
    variants.map((each, place) => specsOf(each, [space.seed, 'validation', place], space.settings.firstSamples ?? 0)),
  );
  const allowance = await context.allowance(`choice ${round}`, context.perRound(round, SHARES.adapt / 2));
  const rows = await context.play(
    `the adaptation of round ${round}`,
    [solver, ...adaptations.map((each) => each.solver)],
    specs,
    {
      allowance: allowance?.tokens,
      onProgress: context.showing('train', `round ${round}, trying the adapted solver`),
    },
  );
  const gainOf = (each: Adaptation): number =>
    mean(differences(scoresOf(rows, 1 + adaptations.indexOf(each)), scoresOf(rows, 0))) ?? -1;
  return ranked(adaptations, gainOf).find((each) => gainOf(each) >= 0) ?? null;
}

/** Keeps an adaptation or rolls it back, by the search split, and then reports on it from the held-out tasks. */
export async function judgeAdaptation(context: AgentContext, round: number): Promise<boolean> {
  const { kept } = await context.results.once(agentKinds.judgement(round), async () => {
    const scoring = await scoringOf(context, round);
    const adaptations = await context.results.need(agentKinds.adaptations(round));
    const chosen = await choose(context, scoring, round, adaptations);
    const outcome = chosen ?? {
      solver: scoring.solvers[0],
      change: adaptations[0]?.change ?? 'no failure to learn from',
    };
    const allowance = await context.allowance(`judgement ${round}`, context.perRound(round, SHARES.adapt));
    const rows = await context.play(
      `the adaptation of round ${round}`,
      [outcome.solver],
      await benchmarkSpecs(context),
      {
        allowance: allowance?.tokens,
        onProgress: context.showing('train', `round ${round}, scoring on held-out tasks`),
      },
    );
    const score = percent(mean(present(scoresOf(rows, 0))));
    await context.run.note(
      `Round ${round} (${outcome.change}) was ${chosen ? 'kept' : 'not kept'}. Held-out score: ${score}.`,
    );
    const spending = (await spendingOf(context.run.db, context.run.runId)).filter(
      ({ solver }) => solver === outcome.solver.name,
    );
    return { ...outcome, kept: chosen !== null, rows, tokens: sum(spending.map(({ tokens }) => tokens)) };
  });
  return kept;
}

/** The adapted solver takes the survey, which shows what its lessons do outside the challenges. */
export async function surveyAdapted(context: AgentContext): Promise<void> {
  const last = (await context.results.series(agentKinds.judgement, 1)).findLast(({ kept }) => kept);
  if (!last) return;
  const { solver } = last;
  await context.results.once(agentKinds.adaptedSurvey, async () => ({
    solver,
    stored: await storeSolver(context.run.store, solver),
    rows: await playSurvey(context, [solver], "the adapted solver's survey", SHARES.adapt),
  }));
}
