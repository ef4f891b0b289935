import type { RunConfig } from '../../core/config/schema.js';
import type { StoredModel } from '../../core/samples/target.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import type { StoredResults } from '../../db/results.js';
import { agentConfigOf } from '../config.js';
import { agentKinds } from '../db/kinds.js';
import { type Solver, solverOf } from './solver.js';

const FILE = 'agent.json';

/** A solver's prompt and lessons are the file that a result names for it. */
export async function storeSolver(store: ArtifactStore, solver: Solver): Promise<StoredModel> {
  return { main: FILE, files: { [FILE]: await store.putJson(solver) } };
}

/** Every solver follows from the config or from Postgres, so a damaged one can always be stored again. */
export async function restoreSolvers(store: ArtifactStore, results: StoredResults, config: RunConfig): Promise<void> {
  const adapted = (await results.series(agentKinds.judgement, 1)).map(({ solver }) => solver);
  for (const solver of [...agentConfigOf(config).models.map(solverOf), ...adapted]) await storeSolver(store, solver);
}
