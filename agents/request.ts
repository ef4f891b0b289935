import type { Backend } from '../client/backend.js';
import type { RunConfig } from '../core/config/schema.js';
import type { RunRequest } from '../core/run/run.js';
import { trainerOf } from './adaptation/trainer.js';
import { readTaskCollection } from './collection/manifest.js';
import { agentConfigOf } from './config.js';
import { AgentsFile } from './solvers/agents-file.js';
import { scriptedSettings, solverOf } from './solvers/solver.js';
import { storeSolver } from './solvers/stored.js';

/** Checks what can be checked without a call. Workers on other machines have their own file of agents. */
export async function taskRequest(config: RunConfig, backend: Backend): Promise<RunRequest> {
  const { models, search, harden } = agentConfigOf(config);
  const { store } = await backend.engine();
  if (!(await backend.workersMayBeRemote())) {
    const agents = await AgentsFile.read((await backend.settings()).agentsFile);
    for (const agent of [...models.map(({ agent }) => agent), ...[search.challenger ?? []].flat()])
      if (!scriptedSettings(agent)) agents.settingsOf(agent);
    if (harden?.method === 'trainer') trainerOf(agents, models[0].agent);
  }
  const stored = models
    .map(solverOf)
    .map(async (solver) => ({ name: solver.name, stored: await storeSolver(store, solver) }));
  const collections = await Promise.all(search.startFrom.map(readTaskCollection));
  const inherited = collections.flatMap(({ challenges }) => challenges.map(({ recipe }) => recipe));
  return { config, models: await Promise.all(stored), inherited, collected: [] };
}
