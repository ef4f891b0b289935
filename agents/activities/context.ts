import type { RunContext } from '../../activities/context.js';
import type { Progress } from '../../core/run/run.js';
import { agentConfigOf } from '../config.js';
import { StoredEpisodes } from '../db/episodes.js';
import { agentKinds } from '../db/kinds.js';
import type { EPISODE_JOBS } from '../episodes/jobs.js';
import { EpisodeRunner } from '../episodes/runner.js';
import { AgentsFile } from '../solvers/agents-file.js';
import { type Solver, solverOf } from '../solvers/solver.js';

export async function openRunner(context: RunContext): Promise<EpisodeRunner> {
  return new EpisodeRunner({
    agents: await AgentsFile.read(context.services.settings.agentsFile),
    compute: context.runner<typeof EPISODE_JOBS>(),
    store: new StoredEpisodes(context.db, context.runId),
    signal: context.signal,
  });
}

/** The first round is against all the user's agents, the later ones against what the first of them has become. */
export async function solversOf({ config, results }: RunContext, round: number): Promise<Solver[]> {
  if (round === 1) return agentConfigOf(config).models.map(solverOf);
  return [(await results.need(agentKinds.judgement(round - 1))).solver];
}

export function progressOf(context: RunContext, phase: Progress['phase'], detail: string): (fraction: number) => void {
  return (fraction) => context.progress({ phase, detail, fraction });
}
