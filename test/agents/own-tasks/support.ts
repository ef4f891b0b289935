import { setMaxListeners } from 'node:events';
import { afterAll } from 'vitest';
import { parseAgentConfig } from '../../../agents/config.js';
import { computeHere } from '../../../agents/episodes/jobs.js';
import { EpisodeRunner, NO_STORE } from '../../../agents/episodes/runner.js';
import { ownTasksOf, specsUnder } from '../../../agents/own-tasks/benchmark.js';
import { closeEnvironments, EnvironmentsFile } from '../../../agents/own-tasks/environments/file.js';
import { readOwnTasks } from '../../../agents/own-tasks/read.js';
import { solverOf } from '../../../agents/solvers/solver.js';
import { AgentsFile } from '../../../models/chat/agents-file.js';
import { fileWith } from '../../support/scratch-files.js';

export const tasksFile = (lines) =>
  fileWith('tasks.jsonl', lines.map((line) => (typeof line === 'string' ? line : JSON.stringify(line))).join('\n'));

export const closeAtTheEnd = () => afterAll(closeEnvironments);

/** Plays own tasks in this process. Without `lines`, the environment generates them. */
export async function own({ lines, tasks: settings = {}, search = {}, agents = {}, environments = {} }) {
  const data = lines && { test: tasksFile(lines) };
  const config = parseAgentConfig({
    domain: 'agent',
    models: [{ agent: 'scripted:clerk' }],
    data,
    tasks: settings,
    search,
  });
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  const runner = new EpisodeRunner({
    agents: await AgentsFile.read(fileWith('agents.yaml', JSON.stringify(agents))),
    environments: new EnvironmentsFile(fileWith('environments.yaml', JSON.stringify(environments))),
    compute: computeHere,
    store: NO_STORE,
    signal,
  });
  const { tasks, operators } = lines
    ? { tasks: await readOwnTasks(config.data.test, config.tasks) }
    : await ownTasksOf(config, null, runner);
  const play = async (agent, steps = []) => {
    const rows = await runner.play(
      [solverOf({ agent, temperature: 0, truncated: 'unscored' })],
      await specsUnder(config, runner, tasks, steps),
    );
    return rows.map(({ played }) => played[0]);
  };
  return { config, runner, tasks, operators, play };
}
