// The steps of a run on the user's own tasks. Each stands where the step of the same name does for generated ones.
import { openSearch, type SearchPosition } from '../../activities/search/begin.js';
import { familiesOf, recipeId } from '../../core/recipes/recipe.js';
import { searchNames } from '../../core/run/search-names.js';
import { flipRateOf } from '../../core/search/candidate.js';
import { ask, expectedQueries } from '../../core/search/scheduler.js';
import type { SearchSpace } from '../../core/search/space.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, percentWithInterval } from '../../core/util/format.js';
import { rejectedRecipes } from '../../db/changes.js';
import { kinds } from '../../db/kinds.js';
import { getSearch } from '../../db/searches.js';
import { helpersOf, type OwnConfig, ownConfigOf } from '../config.js';
import { agentKinds } from '../db/kinds.js';
import { typicalFailures } from '../episodes/failures.js';
import { successOf, type TaskResult, tokensOf } from '../episodes/results.js';
import { isHeldOutTask, type OwnTasks, ownSpace, ownTasksOf, specsUnder } from '../own-tasks/benchmark.js';
import { describeChanges } from '../own-tasks/changes/index.js';
import { ownFinalists } from '../own-tasks/finalists.js';
import { OwnScoring } from '../own-tasks/scoring.js';
import type { OwnTask } from '../own-tasks/task.js';
import { helperOf } from '../solvers/solver.js';
import { challengeFigures, confirmationAllowance } from './confirm.js';
import { type AgentContext, SHARES } from './context.js';
import { evolveWith } from './search.js';
import { type AgentPlan, greet } from './survey.js';

const SEARCH = searchNames.round(1);
/** A step that is missed shows on so many tasks. */
const PRUNING_TASKS = 12;
/** So many tasks are played first, so that a broken grader or tool costs little. */
const FIRST_TASKS = 6;

const configOf = (context: AgentContext): OwnConfig => ownConfigOf(context.config);

async function tasksOf({ results, run }: AgentContext): Promise<OwnTasks> {
  return run.store.getJson<OwnTasks>((await results.need(agentKinds.ownTasks)).stored);
}

async function scoringOf(context: AgentContext): Promise<OwnScoring> {
  const { rows } = await context.results.need(agentKinds.survey);
  return new OwnScoring(configOf(context), context.runner, await context.solvers(1), rows);
}

async function spaceOf({ results, run }: AgentContext): Promise<SearchSpace> {
  return { ...(await results.need(kinds.searchPlan(SEARCH))).space, rejected: await rejectedRecipes(run.db, run.run) };
}

export async function greetAgents(context: AgentContext): Promise<AgentPlan> {
  const { results, runner, run } = context;
  const config = configOf(context);
  await results.once(agentKinds.ownTasks, async () => {
    const listed = run.request.staged ? await run.store.getJson<OwnTask[]>(run.request.staged) : null;
    const own = await ownTasksOf(config, listed, runner);
    const heldOut = own.tasks.filter(isHeldOutTask).length;
    const drawn =
      listed && listed.length > own.tasks.length ? `, drawn from ${count(listed.length)} (tasks.survey)` : '';
    await run.note(
      `${count(own.tasks.length)} tasks${drawn}: ${count(own.tasks.length - heldOut)} to search on, ${count(heldOut)} held out.`,
    );
    await run.note(`Changes: ${own.operators.map(({ name }) => name).join(', ')}.`);
    return { stored: await run.store.putJson(own) };
  });
  const { tasks, operators } = await tasksOf(context);
  const {
    search,
    models,
    tasks: { trials },
  } = config;
  const confirmed = Math.min(search.confirmSamples, tasks.length / 2) * trials + PRUNING_TASKS * (search.maxLength + 1);
  const searched = expectedQueries(ownSpace(config, operators, Math.ceil(tasks.length / 2)));
  const helpers = helpersOf(config).map(([, agent]) => helperOf(agent, 'helper'));
  return greet(context, helpers, searched + models.length * (tasks.length * trials + search.finalists * confirmed));
}

/** Fails where no episode could be graded for a fault of the user's code, which every other task would meet too. */
function checkGradable(rows: TaskResult[]): void {
  const episodes = rows.flatMap(({ played }) => played);
  const [first] = episodes;
  if (!first || !episodes.every(({ unscored }) => unscored === 'grader' || unscored === 'tool')) return;
  throw new UserError(
    `None of the first ${rows.length} tasks could be graded: ${first.failure}. Correct that, and start a new run.`,
  );
}

export async function surveyAgents(context: AgentContext): Promise<void> {
  const { results, runner } = context;
  const [config, solvers] = [configOf(context), await context.solvers(1)];
  const stage = 'the unchanged tasks';
  const { rows } = await results.once(agentKinds.survey, async () => {
    const { tasks } = await tasksOf(context);
    const whole = (await context.allowance(stage, SHARES.survey))?.tokens;
    const allowance = whole && whole / config.tasks.trials;
    const specs = await specsUnder(config, runner, tasks, []);
    checkGradable(await runner.play(solvers, specs.slice(0, FIRST_TASKS), { allowance }));
    const rows = await context.play(stage, solvers, specs, {
      allowance,
      onProgress: context.showing('prepare', stage),
    });
    const repeats: TaskResult[][] = [];
    for (const trial of range(config.tasks.trials - 1, 1)) {
      const again = await specsUnder(config, runner, tasks.slice(0, rows.length), [], trial);
      repeats.push(
        await runner.play(solvers, again, { allowance, onProgress: context.showing('prepare', `${stage}, again`) }),
      );
    }
    return { rows, repeats, failures: await typicalFailures(runner, solvers, rows) };
  });
  for (const [place, { name }] of solvers.entries())
    await context.run.note(
      `${name} solves ${percentWithInterval(successOf(rows, place))} of the unchanged tasks that were scored.`,
    );
}

/** Own tasks have no genes to map. */
export async function mapCapabilities(): Promise<void> {}

export async function beginVariantSearch(context: AgentContext): Promise<SearchPosition> {
  const { results, run } = context;
  await results.once(agentKinds.roundStart(1), async () => ({}));
  const plan = async () => {
    const samples = (await scoringOf(context)).tasksOf('search').length;
    return { baselines: [], space: ownSpace(configOf(context), (await tasksOf(context)).operators, samples) };
  };
  const injected = (await results.get(kinds.injected(1))) ?? [];
  return openSearch(run, SEARCH, plan, { inherited: run.request.inherited, collected: [], injected });
}

export async function evolveVariants(context: AgentContext): Promise<SearchPosition> {
  const [scoring, space] = [await scoringOf(context), await spaceOf(context)];
  return evolveWith(context, 1, space, async (state, optionsFor) => {
    const trials = ask(state, space);
    const scored = await scoring.score(trials, await optionsFor('score'));
    return { scored, isCut: scored.length < trials.length };
  });
}

export async function chooseVariants(context: AgentContext): Promise<number> {
  const { results, run } = context;
  const { finalists } = await results.once(kinds.finalists(SEARCH), async () => {
    const [scoring, space] = [await scoringOf(context), await spaceOf(context)];
    const { state } = await getSearch(run.db, run.runId, SEARCH);
    const tasks = scoring.tasksOf('search').slice(0, PRUNING_TASKS);
    let allowance = (await context.allowance(`${SEARCH}/${state.generation}/prune`, SHARES.maps))?.tokens;
    let queries = 0;
    run.progress({ phase: 'confirm', detail: 'finding the changes that matter' });
    const chosen = await ownFinalists(
      state.candidates,
      space,
      context.config.require !== undefined,
      async ({ steps }) => {
        const rows = await scoring.play(tasks, steps, { allowance });
        allowance &&= Math.max(0, allowance - tokensOf(rows));
        queries += rows.length * scoring.solvers.length;
        return rows.length < tasks.length ? null : flipRateOf({ counts: scoring.countsOf(rows) });
      },
    );
    await confirmationAllowance(context, 1);
    return { finalists: scoring.tasksOf('held-out').length > 0 ? chosen : [], queries };
  });
  return finalists.length;
}

export async function confirmVariant(context: AgentContext, _round: number, place: number): Promise<void> {
  const { results, runner } = context;
  await results.once(agentKinds.confirmation(SEARCH, place), async () => {
    const [config, scoring, { operators }] = [configOf(context), await scoringOf(context), await spaceOf(context)];
    const { finalists } = await results.need(kinds.finalists(SEARCH));
    const { recipe, family, flipRate: searchFlipRate } = finalists[place];
    const tasks = scoring.tasksOf('held-out').slice(0, config.search.confirmSamples);
    const whole = await confirmationAllowance(context, 1);
    const options = {
      allowance: whole && whole / finalists.length / config.tasks.trials,
      onProgress: context.showing('confirm', 'confirming on held-out tasks'),
    };
    const rows = await scoring.play(tasks, recipe.steps, options);
    if (rows.length < tasks.length) await context.noteCut('the confirmation');
    const repeats: TaskResult[][] = [];
    for (const trial of range(config.tasks.trials - 1, 1))
      repeats.push(await scoring.play(tasks.slice(0, rows.length), recipe.steps, options, trial));
    const flippable = scoring.solvers.map((_, solver) => rows.filter((row) => scoring.canFlip(row, solver)));
    const failures = scoring.solvers.map((solver, column) =>
      typicalFailures(
        runner,
        [solver],
        flippable[column].map((row) => ({ ...row, played: [row.played[column]] })),
      ),
    );
    const about = { id: recipeId(recipe), recipe, description: describeChanges(recipe.steps), family, searchFlipRate };
    return {
      rows,
      repeats,
      failures: (await Promise.all(failures)).flat(),
      challenge: { ...about, families: familiesOf(recipe, operators), ...challengeFigures(flippable) },
    };
  });
}
