import type { Repaired } from '../../activities/run/repair.js';
import type { Hash, StoredModel } from '../../core/samples/target.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import type { Database } from '../../db/database.js';
import { StoredResults } from '../../db/results.js';
import type { RunRow } from '../../db/runs.js';
import { agentConfigOf } from '../config.js';
import { agentKinds } from '../db/kinds.js';
import { type Solver, solverOf } from './solver.js';

const FILE = 'agent.json';

/** A solver's prompt and lessons are the file that a result names for it. */
export async function storeSolver(store: ArtifactStore, solver: Solver): Promise<StoredModel> {
  return { main: FILE, files: { [FILE]: await store.putJson(solver) } };
}

/** Every solver follows from the config or from Postgres, so a damaged one can always be stored again. */
export async function repairSolvers(db: Database, store: ArtifactStore, { id, request }: RunRow): Promise<Repaired> {
  const judgements = await new StoredResults(db, id).series(agentKinds.judgement, 1);
  const solvers = [...agentConfigOf(request.config).models.map(solverOf), ...judgements.map(({ solver }) => solver)];
  const adapted = await new StoredResults(db, id).get(agentKinds.adaptedSurvey);
  const damaged: Hash[] = [];
  for (const { stored } of [...request.models, ...(adapted ? [adapted] : [])])
    if (!(await store.isWhole(stored.files[FILE]))) damaged.push(stored.files[FILE]);
  for (const solver of solvers) await storeSolver(store, solver);
  return { mended: damaged, lost: [] };
}
