import { setMaxListeners } from 'node:events';
import { Arena, NO_MEMORY } from '../../agents/arena.js';
import { agentConfigOf } from '../../agents/options.js';
import { bestVariants, type Contest, objectiveOf, scoreTrials, spaceOf } from '../../agents/search.js';
import { solverOf } from '../../agents/solver.js';
import { Roster } from '../../agents/targets/roster.js';
import { Territory, type Variant } from '../../agents/territory.js';
import { computeHere } from '../../agents/turns.js';
import { ask, beginSearch, isFinished, type SearchState, tell } from '../../core/search/search.js';
import { loadConfig } from '../../engine/config-file.js';

/** A run's first search for these settings, in this process and with nothing stored. */
export async function contestFor(settings: Record<string, unknown>): Promise<Contest> {
  const config = agentConfigOf(await loadConfig({ config: { domain: 'agent', ...settings } }));
  const [solvers, territory] = [config.models.map(solverOf), new Territory(config.tasks)];
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  return {
    arena: new Arena({ roster: await Roster.read(undefined), compute: computeHere, memory: NO_MEMORY, signal }),
    solvers,
    leaders: [...solvers.keys()],
    objective: objectiveOf(config),
    space: spaceOf(config, 1, solvers.length),
    territory,
    variantOf: async ({ steps }) => territory.variantOf(steps[0]),
  };
}

export async function evolve(contest: Contest): Promise<{ state: SearchState; variants: Variant[] }> {
  const { space } = contest;
  let state = beginSearch(space, [], []);
  while (!isFinished(state, space)) {
    const trials = ask(state, space);
    const results = (await scoreTrials(contest, trials)).map(({ result }) => result);
    ({ state } = tell(state, trials, results, space));
  }
  const variants = bestVariants(state.candidates, space).map(({ recipe }) => contest.variantOf(recipe));
  return { state, variants: await Promise.all(variants) };
}
