import { finalistsUpTo } from '../../activities/round/index.js';
import { openSearch, type SearchPosition } from '../../activities/search/begin.js';
import { SearchWriter } from '../../activities/search/writer.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import { searchNames } from '../../core/run/search-names.js';
import { costOf, type Trial } from '../../core/search/racing/trials.js';
import { ask, askInStages, type SearchState, tell } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import { range } from '../../core/util/arrays.js';
import { rejectedRecipes } from '../../db/changes.js';
import { kinds } from '../../db/kinds.js';
import { agentKinds } from '../db/kinds.js';
import type { PlayOptions } from '../episodes/runner.js';
import { PROGRAM_FAMILY, TaskSpace, type Variant } from '../families/task-space.js';
import { propose, trialsOf } from '../search/challenger.js';
import { MALFORMED_REWARD } from '../search/reward.js';
import { objectiveOf, type ScoredTrial, type Scoring, scoreTrials, spaceOf } from '../search/scoring.js';
import { type AgentContext, SHARES } from './context.js';

/** How many generations of its own programs a challenger is reminded of. */
const REMEMBERED_GENERATIONS = 2;

export async function scoringOf(context: AgentContext, round: number): Promise<Scoring> {
  const { results, config } = context;
  const { space } = await results.need(kinds.searchPlan(searchNames.round(round)));
  const [solvers, taskSpace] = [await context.solvers(round), new TaskSpace(config.tasks)];
  const variantOf = async ({ steps: [step] }: Recipe): Promise<Variant> => {
    if (step.operator !== PROGRAM_FAMILY) return taskSpace.variantOf(step);
    const { round, generation, slot } = step.parameters;
    return (await results.need(agentKinds.proposals(round, generation)))[slot].variant as Variant;
  };
  const objective = objectiveOf(config, round);
  return {
    runner: context.runner,
    solvers,
    leaders: config.harden && objective === 'frontier' ? [0] : range(solvers.length),
    objective,
    space: {
      ...space,
      rejected: config.search.challenger ? [] : await rejectedRecipes(context.run.db, context.run.run),
    },
    taskSpace,
    variantOf,
  };
}

export async function beginVariantSearch(context: AgentContext, round: number): Promise<SearchPosition> {
  const { results, config } = context;
  const { length: solvers } = await context.solvers(round);
  await results.once(agentKinds.roundStart(round), async () => ({}));
  const earlier = config.search.challenger ? [] : await finalistsUpTo(context.run, round - 1);
  return openSearch(
    context.run,
    searchNames.round(round),
    async () => ({ baselines: [], space: spaceOf(config, round, solvers) }),
    {
      inherited: earlier[0] ?? context.run.request.inherited,
      collected: [],
      injected: (await results.get(kinds.injected(round))) ?? [],
    },
  );
}

/** The promotions that are due, and a trial for each new program that the sandbox has verified. */
async function proposedTrials(
  context: AgentContext,
  agent: string,
  { runner, space }: Scoring,
  state: SearchState,
  round: number,
): Promise<Trial[]> {
  const { results } = context;
  const generation = state.generation + 1;
  const proposals = await results.once(agentKinds.proposals(round, generation), async () => {
    const recent = await results.series(
      (each) => agentKinds.rewards(round, each),
      Math.max(1, generation - REMEMBERED_GENERATIONS),
    );
    const earlier = recent
      .flat()
      .flatMap(({ text, successRate }) => (successRate === null ? [] : [{ text, successRate }]));
    return propose(runner, agent, earlier, space, generation);
  });
  const [promotions] = askInStages(state, space);
  return affordable([...promotions, ...trialsOf(proposals, space, round, generation)], state, space);
}

function affordable(trials: Trial[], { queries }: SearchState, space: SearchSpace): Trial[] {
  let left = (space.settings.queries ?? Infinity) - queries;
  return trials.filter((trial) => {
    left -= costOf(trial, space);
    return left >= 0;
  });
}

async function recordRewards(
  { results }: AgentContext,
  round: number,
  generation: number,
  scored: ScoredTrial[],
): Promise<void> {
  const proposals = (await results.get(agentKinds.proposals(round, generation))) ?? [];
  await results.once(agentKinds.rewards(round, generation), async () =>
    proposals.map(({ variant, text, isUnanswered }, slot) => {
      const id = `${generation}.${slot}`;
      const own = scored.find(({ trial }) => trial.offspring.id === id);
      const reward = variant || isUnanswered ? (own?.result.counts.merit ?? null) : MALFORMED_REWARD;
      return { round, id, text, successRate: own?.successRate ?? null, reward };
    }),
  );
}

/** Scores the next generation. `optionsFor` gives a stage of it what is left of the search's tokens. */
type ScoreGeneration = (
  state: SearchState,
  optionsFor: (stage: string) => Promise<PlayOptions>,
) => Promise<{ scored: Pick<ScoredTrial, 'trial' | 'result'>[]; isCut: boolean }>;

/** Runs generations for a while; one that the budget cuts short is the last. The agents' limits are each worker's own, so none is shared out. */
export async function evolveWith(
  context: AgentContext,
  round: number,
  space: SearchSpace,
  score: ScoreGeneration,
): Promise<SearchPosition> {
  const search = searchNames.round(round);
  const end = performance.now() + 1000 * context.run.services.settings.evolveSeconds;
  const writer = await SearchWriter.open(context.run, search, space);
  const isOver = async (): Promise<boolean> => {
    const last = await context.results.get(agentKinds.lastGeneration(search));
    return writer.isFinished || writer.state.generation >= (last?.generation ?? Infinity);
  };
  while (!writer.isOvertaken && !(await isOver())) {
    const [begun, generation] = [performance.now(), writer.state.generation + 1];
    const whole = await context.allowance(search, context.perRound(round, SHARES.search));
    const { generations = Infinity } = space.settings;
    const detail = `${search}, generation ${generation}`;
    const { scored, isCut } = await score(writer.state, async (stage) => {
      const now = await context.allowance(`${search}/${generation}/${stage}`, 0);
      return {
        allowance: whole && now && whole.spent + whole.tokens - now.spent,
        onProgress: (done) =>
          context.run.progress({
            phase: 'search',
            detail,
            generation,
            fraction: (generation - 1 + done) / generations,
          }),
      };
    });
    if (isCut) {
      await context.noteCut(`the search of round ${round}`);
      await context.results.once(agentKinds.lastGeneration(search), async () => ({ generation }));
    }
    const [trials, results] = [scored.map(({ trial }) => trial), scored.map(({ result }) => result)];
    await writer.add(tell(writer.state, trials, results, space), (performance.now() - begun) / 1000);
    await writer.flush();
    if (performance.now() >= end) break;
  }
  const position = await writer.flush();
  return { ...position, finished: position.finished || (await isOver()) };
}

export async function evolveVariants(context: AgentContext, round: number): Promise<SearchPosition> {
  const scoring = await scoringOf(context, round);
  const { challenger } = context.config.search;
  return evolveWith(context, round, scoring.space, async (state, optionsFor) => {
    const canPropose = challenger !== undefined && ((await optionsFor('propose')).allowance ?? 1) > 0;
    const trials = canPropose
      ? await proposedTrials(context, challenger, scoring, state, round)
      : challenger
        ? null
        : ask(state, scoring.space);
    const scored = await scoreTrials(scoring, trials ?? [], await optionsFor('score'));
    if (challenger) await recordRewards(context, round, state.generation + 1, scored);
    return { scored, isCut: !trials || scored.length < trials.length };
  });
}
