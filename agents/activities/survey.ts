import { expectedQueries } from '../../core/search/scheduler.js';
import { sum } from '../../core/util/arrays.js';
import { count, percentWithInterval } from '../../core/util/format.js';
import { VERSION } from '../../system/package.js';
import { trainerOf } from '../adaptation/trainer.js';
import type { AgentConfig } from '../config.js';
import { agentKinds } from '../db/kinds.js';
import { typicalFailures } from '../episodes/failures.js';
import { isMeasuredOn, successOf, type TaskResult, tokensOf } from '../episodes/results.js';
import { TaskSpace } from '../families/task-space.js';
import { challengerOf } from '../search/challenger.js';
import { spaceOf } from '../search/scoring.js';
import { type Solver, temperatureWarnings } from '../solvers/solver.js';
import { checksOf, fitMaps } from '../statistics/capability-map.js';
import { type AgentContext, SHARES } from './context.js';

/** A family's map mostly has one region to check. */
function expectedEpisodes(config: AgentConfig): number {
  const { tasks, search, harden, models } = config;
  const families = new TaskSpace(tasks).operators.length;
  const confirming = search.finalists * search.confirmSamples;
  const first = models.length * (families * (tasks.survey + tasks.checks) + confirming);
  const later = harden ? harden.rounds * (expectedQueries(spaceOf(config, 2, 1)) + 3 * confirming) : 0;
  return first + expectedQueries(spaceOf(config, 1, models.length)) + later + (harden ? families * tasks.survey : 0);
}

/** Plays the run's fixed draw of random tasks. */
export async function playSurvey(
  context: AgentContext,
  solvers: Solver[],
  stage: string,
  share: number,
): Promise<TaskResult[]> {
  const { tasks, seed } = context.config;
  const specs = new TaskSpace(tasks).survey(seed, tasks.survey);
  const allowance = (await context.allowance(stage, share))?.tokens;
  return context.play(stage, solvers, specs, { allowance, onProgress: context.showing('prepare', stage) });
}

export interface AgentPlan {
  model: string;
  searchAttributes: boolean;
  /** Whether the first agent adapts between rounds. */
  adapts: boolean;
}

export function greetAgents(context: AgentContext): Promise<AgentPlan> {
  const { challenger } = context.config.search;
  return greet(context, challenger ? [challengerOf(challenger)] : [], expectedEpisodes(context.config));
}

/** Fails unless each agent and each of the `helpers` answers. */
export async function greet(context: AgentContext, helpers: Solver[], episodes: number): Promise<AgentPlan> {
  const { results, config, runner } = context;
  const solvers = await context.solvers(1);
  await results.once(agentKinds.checked, async () => {
    context.run.progress({ phase: 'prepare', detail: 'greeting the agents' });
    if (config.harden?.method === 'trainer') trainerOf(runner.parts.agents, solvers[0].agent);
    const temperatures = await runner.check([...solvers, ...helpers]);
    for (const warning of solvers.flatMap((solver, place) => temperatureWarnings(solver, temperatures[place])))
      await context.run.note(warning, 'warning');
    return { versions: { aeb: VERSION, node: process.versions.node }, temperatures };
  });
  await context.run.note(
    `Expected: about ${count(episodes)} episodes, each one task for one agent.`,
    'info',
    'forecast',
  );
  const { searchAttributes = false } = context.run.services;
  return { model: solvers[0].name, searchAttributes, adapts: config.harden !== undefined };
}

export async function surveyAgents(context: AgentContext): Promise<void> {
  const { results, config, runner } = context;
  const solvers = await context.solvers(1);
  const { rows } = await results.once(agentKinds.survey, async () => {
    const rows = await playSurvey(context, solvers, 'the survey', SHARES.survey);
    return { rows, failures: await typicalFailures(runner, solvers, rows) };
  });
  for (const [place, { name }] of solvers.entries())
    await context.run.note(
      isMeasuredOn(rows, place)
        ? `${name} solves ${percentWithInterval(successOf(rows, place))} of the survey's tasks.`
        : `${name} is not measured: under half of its survey could be scored.`,
    );
  const perEpisode = tokensOf(rows) / Math.max(1, sum(rows.map(({ played }) => played.length)));
  if (config.budget.tokens === undefined)
    await context.run.note(
      `At the survey's rate, the run takes about ${count(expectedEpisodes(config) * perEpisode)} tokens; budget.tokens sets a limit.`,
      'info',
      'tokens',
    );
}

export async function mapCapabilities(context: AgentContext): Promise<void> {
  const { tasks, seed } = context.config;
  const stage = 'the check of the maps';
  await context.results.once(agentKinds.maps, async () => {
    const solvers = await context.solvers(1);
    const { rows: survey } = await context.results.need(agentKinds.survey);
    const taskSpace = new TaskSpace(tasks);
    const maps = fitMaps(taskSpace, survey, solvers.length, tasks.threshold);
    const checks = checksOf(taskSpace, maps, seed, tasks.checks);
    let left = (await context.allowance(stage, SHARES.maps))?.tokens;
    let episodes = 0;
    for (const [done, { map, solver, region, specs }] of checks.entries()) {
      context.run.progress({ phase: 'prepare', detail: stage, fraction: done / checks.length });
      const rows = await context.play(stage, [solvers[solver]], specs, {
        allowance: left && left / (checks.length - done),
      });
      maps[map].targets[solver][region] = successOf(rows, 0);
      left &&= left - tokensOf(rows);
      episodes += rows.length;
    }
    return { maps, episodes };
  });
}
