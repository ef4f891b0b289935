import type { RunContext } from '../../activities/context.js';
import type { Progress } from '../../core/run/run.js';
import { Arena } from '../arena.js';
import { StoredEpisodes } from '../db/episodes.js';
import { taskKeys } from '../db/steps.js';
import { agentConfigOf } from '../options.js';
import { type Solver, solverOf } from '../solver.js';
import { Roster } from '../targets/roster.js';
import type { Compute } from '../turns.js';

export async function openArena(context: RunContext): Promise<Arena> {
  return new Arena({
    roster: await Roster.read(context.services.settings.agentsFile),
    compute: ((name, input) => context.job(name, input as never)) as Compute,
    memory: new StoredEpisodes(context.db, context.runId),
    signal: context.signal,
  });
}

/** The first round is against all the user's agents, the later ones against what the first of them has become. */
export async function solversOf({ config, steps }: RunContext, round: number): Promise<Solver[]> {
  if (round === 1) return agentConfigOf(config).models.map(solverOf);
  return [(await steps.need(taskKeys.judgement(round - 1))).solver];
}

export function progressOf(context: RunContext, phase: Progress['phase'], detail: string): (fraction: number) => void {
  return (fraction) => context.progress({ phase, detail, fraction });
}
