import { setMaxListeners } from 'node:events';
import { checkedAgentConfig } from '../../agents/config.js';
import { computeHere } from '../../agents/episodes/jobs.js';
import { EpisodeRunner, NO_STORE } from '../../agents/episodes/runner.js';
import { TaskSpace, type Variant } from '../../agents/families/task-space.js';
import { EnvironmentsFile } from '../../agents/own-tasks/environments/file.js';
import { bestVariants, objectiveOf, type Scoring, scoreTrials, spaceOf } from '../../agents/search/scoring.js';
import { solverOf } from '../../agents/solvers/solver.js';
import { ask, beginSearch, isFinished, type SearchState, tell } from '../../core/search/scheduler.js';
import { readConfig } from '../../engine/config-file.js';
import { AgentsFile } from '../../models/chat/agents-file.js';

/** It plays in this process, stores nothing, and knows the built-in agents and environments alone. */
export async function localRunner(): Promise<EpisodeRunner> {
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  const [agents, environments] = [await AgentsFile.read(undefined), new EnvironmentsFile(undefined)];
  return new EpisodeRunner({ agents, environments, compute: computeHere, store: NO_STORE, signal });
}

/** A run's first search for these settings, in this process and with nothing stored. */
export async function scoringFor(settings: Record<string, unknown>): Promise<Scoring> {
  const config = checkedAgentConfig(await readConfig({ config: { domain: 'agent', ...settings } }));
  const [solvers, taskSpace] = [config.models.map(solverOf), new TaskSpace(config.tasks)];
  return {
    runner: await localRunner(),
    solvers,
    leaders: [...solvers.keys()],
    objective: objectiveOf(config),
    space: spaceOf(config, 1, solvers.length),
    taskSpace,
    variantOf: async ({ steps }) => taskSpace.variantOf(steps[0]),
  };
}

export async function evolve(scoring: Scoring): Promise<{ state: SearchState; variants: Variant[] }> {
  const { space } = scoring;
  let state = beginSearch(space, [], []);
  while (!isFinished(state, space)) {
    const trials = ask(state, space);
    const results = (await scoreTrials(scoring, trials)).map(({ result }) => result);
    ({ state } = tell(state, trials, results, space));
  }
  const variants = bestVariants(state.candidates, space).map(({ recipe }) => scoring.variantOf(recipe));
  return { state, variants: await Promise.all(variants) };
}
