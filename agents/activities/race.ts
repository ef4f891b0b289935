import type { RunContext } from '../../activities/context.js';
import { finalistsUpTo } from '../../activities/race.js';
import { mean } from '../../core/statistics/index.js';
import { range, ranked, sum } from '../../core/util/arrays.js';
import { count, percent } from '../../core/util/format.js';
import { searchNames } from '../../db/searches.js';
import { type Arm, stepKeys } from '../../db/steps.js';
import type { Arena } from '../arena.js';
import { spendingOf } from '../db/episodes.js';
import { taskKeys } from '../db/steps.js';
import { type Adaptation, adaptationsOf, examplesOf } from '../lessons.js';
import { type AgentConfig, agentConfigOf } from '../options.js';
import { type Contest, searchOrders } from '../search.js';
import { type Row, scoresOf } from '../sheet.js';
import { differences, present } from '../statistics/diagnosticity.js';
import { fingerprintOf, ordersOf, type TaskOrder, type Variant } from '../territory.js';
import { trainerOf, trainSolver } from '../trainer.js';
import { openArena, progressOf, solversOf } from './arena.js';
import { allowanceOf, noteCut, perRound, SHARES } from './budget.js';
import { playSurvey } from './prepare.js';
import { contestOf } from './search.js';
import { storeSolver } from './stored-solver.js';

function hardenOf({ config }: RunContext): NonNullable<AgentConfig['harden']> {
  const { harden } = agentConfigOf(config);
  if (!harden) throw new Error('The run has no "harden" section.');
  return harden;
}

/** The first of each list, then the second of each, so that any start of the result is balanced. */
function inTurns<T>(lists: T[][]): T[] {
  const longest = Math.max(0, ...lists.map(({ length }) => length));
  return range(longest).flatMap((place) => lists.flatMap((list) => list.slice(place, place + 1)));
}

/** The benchmark on which every round is measured: the first round's challenges with their held-out tasks. */
async function frozenOrders({ steps }: RunContext): Promise<TaskOrder[]> {
  const confirmations = await steps.series((place) => taskKeys.confirmation(searchNames.round(1), place), 0);
  return inTurns(confirmations.map(({ rows }) => rows.map(({ order }) => order)));
}

async function heldOutFingerprints(context: RunContext, arena: Arena): Promise<Set<string>> {
  const { rows } = await context.steps.need(taskKeys.survey);
  const orders = [...(await frozenOrders(context)), ...rows.map(({ order }) => order)];
  const tasks = await Promise.all(orders.map((order) => arena.task(order)));
  return new Set(tasks.map(fingerprintOf));
}

async function variantsOf(context: RunContext, contest: Contest, round: number): Promise<Variant[]> {
  return Promise.all((await finalistsUpTo(context, round))[0].map(contest.variantOf));
}

/** The worker that trains may not be the one that has greeted the agents. */
export async function checkTrainer(context: RunContext): Promise<void> {
  const [arena, [solver]] = [await openArena(context), await solversOf(context, 1)];
  if (hardenOf(context).method === 'trainer') trainerOf(arena.parts.roster, solver.agent);
  await arena.check([solver]);
}

export async function isRaceOver(context: RunContext, round: number): Promise<boolean> {
  const { reason } = await context.steps.once(stepKeys.roundStop(round), async () => {
    if (round > hardenOf(context).rounds) return { reason: 'rounds' as const };
    const isSpent = ((await allowanceOf(context, `before round ${round}`, 1))?.tokens ?? 1) === 0;
    if (isSpent) return { reason: 'tokens' as const };
    const [finalists] = await finalistsUpTo(context, round);
    if (finalists.length > 0) return { reason: null };
    const wasCutShort = await context.steps.get(taskKeys.lastGeneration(searchNames.round(round)));
    return { reason: wasCutShort ? ('tokens' as const) : ('plateau' as const) };
  });
  return reason !== null;
}

/** Makes the ways in which the solver might go on, from the search split alone. */
export async function train(context: RunContext, _arm: Arm, round: number): Promise<void> {
  await context.steps.once(taskKeys.adaptations(round), async (): Promise<Adaptation[]> => {
    context.progress({ phase: 'train', detail: `round ${round}, adapting the solver`, round });
    const [harden, contest] = [hardenOf(context), await contestOf(context, round)];
    const {
      arena,
      space,
      solvers: [solver],
    } = contest;
    const [variants, heldOut] = [await variantsOf(context, contest, round), await heldOutFingerprints(context, arena)];
    if (harden.method === 'prompt') {
      const sheets = variants.map((each) =>
        arena.play([solver], searchOrders(each, space, space.settings.firstSamples ?? 0)),
      );
      return adaptationsOf(arena, solver, await Promise.all(sheets), heldOut, harden);
    }
    const each = Math.ceil(harden.trainSamples / variants.length);
    const orders = inTurns(variants.map((variant, place) => ordersOf(variant, [space.seed, 'train', place], each)));
    const examples = (await examplesOf(arena, orders.slice(0, harden.trainSamples), heldOut)).filter(
      (one) => one !== null,
    );
    const folder = await context.store.workFolder(context.runId, `round-${round}`);
    const trained = await trainSolver(arena.parts, solver, examples, { round, folder });
    return [{ solver: trained, change: `training on ${count(examples.length)} worked examples` }];
  });
}

/** The adaptation that does best on further tasks of the search split, unless all do worse than the solver as it is. */
async function choose(
  context: RunContext,
  contest: Contest,
  round: number,
  adaptations: Adaptation[],
): Promise<Adaptation | null> {
  const {
    arena,
    space,
    solvers: [solver],
  } = contest;
  const [first] = adaptations;
  if (!first) return null;
  // A model that was trained in place has no earlier self to go back to.
  if (first.solver.trained && first.solver.trained.model === solver.trained?.model) return first;
  const variants = await variantsOf(context, contest, round);
  const orders = inTurns(
    variants.map((each, place) => ordersOf(each, [space.seed, 'validation', place], space.settings.firstSamples ?? 0)),
  );
  const allowance = await allowanceOf(context, `choice ${round}`, perRound(context, round, SHARES.adapt / 2));
  const rows = await arena.play([solver, ...adaptations.map((each) => each.solver)], orders, {
    allowance: allowance?.tokens,
    onProgress: progressOf(context, 'train', `round ${round}, trying the adapted solver`),
  });
  if (rows.length < orders.length) await noteCut(context, `the adaptation of round ${round}`);
  const gainOf = (each: Adaptation): number =>
    mean(differences(scoresOf(rows, 1 + adaptations.indexOf(each)), scoresOf(rows, 0))) ?? -1;
  return ranked(adaptations, gainOf).find((each) => gainOf(each) >= 0) ?? null;
}

async function playFrozen(context: RunContext, arena: Arena, { solver }: Adaptation, round: number): Promise<Row[]> {
  const orders = await frozenOrders(context);
  const rows = await arena.play([solver], orders, {
    allowance: (await allowanceOf(context, `judgement ${round}`, perRound(context, round, SHARES.adapt)))?.tokens,
    onProgress: progressOf(context, 'train', `round ${round}, scoring on held-out tasks`),
  });
  if (rows.length < orders.length) await noteCut(context, `the adaptation of round ${round}`);
  return rows;
}

/** Keeps an adaptation or rolls it back, by the search split, and then reports on it from the held-out tasks. */
export async function judgeRound(context: RunContext, round: number): Promise<void> {
  await context.steps.once(taskKeys.judgement(round), async () => {
    const contest = await contestOf(context, round);
    const adaptations = await context.steps.need(taskKeys.adaptations(round));
    const chosen = await choose(context, contest, round, adaptations);
    const outcome = chosen ?? {
      solver: contest.solvers[0],
      change: adaptations[0]?.change ?? 'no failure to learn from',
    };
    const rows = await playFrozen(context, contest.arena, outcome, round);
    const score = percent(mean(present(scoresOf(rows, 0))));
    await context.note(
      `Round ${round} (${outcome.change}) was ${chosen ? 'kept' : 'not kept'}. Held-out score: ${score}.`,
    );
    const spending = (await spendingOf(context.db, context.runId)).filter(
      ({ solver }) => solver === outcome.solver.name,
    );
    return { ...outcome, kept: chosen !== null, rows, tokens: sum(spending.map(({ tokens }) => tokens)) };
  });
}

/** The adapted solver takes the survey, which shows what its lessons do outside the challenges. */
export async function surveyAdapted(context: RunContext): Promise<void> {
  const last = (await context.steps.series(taskKeys.judgement, 1)).findLast(({ kept }) => kept);
  if (!last) return;
  const { solver } = last;
  await context.steps.once(taskKeys.adaptedSurvey, async () => ({
    solver,
    stored: await storeSolver(context.store, solver),
    rows: await playSurvey(context, await openArena(context), [solver], "the adapted solver's survey", SHARES.adapt),
  }));
}
