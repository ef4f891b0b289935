import type { RunRequest } from '../core/run/run.js';
import type { ArtifactStore } from '../db/artifacts.js';
import { trainerOf } from './adaptation/trainer.js';
import { readTaskCollection } from './collection/manifest.js';
import type { AgentConfig } from './config.js';
import { AgentsFile } from './solvers/agents-file.js';
import { scriptedSettings, solverOf } from './solvers/solver.js';
import { storeSolver } from './solvers/stored.js';

/** Checks what can be checked without a call, against the file of agents at `path`. */
export async function checkAgents({ models, search, harden }: AgentConfig, path: string | undefined): Promise<void> {
  const agents = await AgentsFile.read(path);
  for (const agent of [...models.map(({ agent }) => agent), ...[search.challenger ?? []].flat()])
    if (!scriptedSettings(agent)) agents.settingsOf(agent);
  if (harden?.method === 'trainer') trainerOf(agents, models[0].agent);
}

export async function agentRequest(config: AgentConfig, store: ArtifactStore): Promise<RunRequest<AgentConfig>> {
  const collections = await Promise.all(config.search.startFrom.map(readTaskCollection));
  const inherited = collections.flatMap(({ challenges }) => challenges.map(({ recipe }) => recipe));
  const models = config.models
    .map(solverOf)
    .map(async (solver) => ({ name: solver.name, stored: await storeSolver(store, solver) }));
  return { config, models: await Promise.all(models), inherited, collected: [] };
}
