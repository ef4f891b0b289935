import type { RunRequest } from '../core/run/run.js';
import type { ArtifactStore } from '../db/artifacts.js';
import { AgentsFile } from '../models/chat/agents-file.js';
import { trainerOf } from './adaptation/trainer.js';
import { readTaskCollection } from './collection/manifest.js';
import { type AgentConfig, helpersOf } from './config.js';
import { EnvironmentsFile } from './own-tasks/environments/file.js';
import { readOwnTasks } from './own-tasks/read.js';
import { scriptedSettings, solverOf } from './solvers/solver.js';
import { storeSolver } from './solvers/stored.js';

/** Checks what can be checked without a call, against the worker's files. */
export async function checkAgents(
  config: AgentConfig,
  files: { agentsFile?: string; environmentsFile?: string },
): Promise<void> {
  const { models, tasks, harden } = config;
  const agents = await AgentsFile.read(files.agentsFile);
  if (tasks.environment) await new EnvironmentsFile(files.environmentsFile).settingsOf(tasks.environment);
  for (const agent of [...models.map(({ agent }) => agent), ...helpersOf(config).map(([, agent]) => agent)])
    if (!scriptedSettings(agent)) agents.settingsOf(agent);
  if (harden?.method === 'trainer') trainerOf(agents, models[0].agent);
}

export async function agentRequest(config: AgentConfig, store: ArtifactStore): Promise<RunRequest<AgentConfig>> {
  const collections = await Promise.all(config.search.startFrom.map(readTaskCollection));
  const inherited = collections.flatMap(({ challenges }) => challenges.map(({ recipe }) => recipe));
  const models = config.models
    .map(solverOf)
    .map(async (solver) => ({ name: solver.name, stored: await storeSolver(store, solver) }));
  const tasks = config.data?.test.length ? await readOwnTasks(config.data.test, config.tasks) : undefined;
  const staged = tasks && (await store.putJson(tasks));
  return { config, models: await Promise.all(models), ...(staged && { staged }), inherited, collected: [] };
}
