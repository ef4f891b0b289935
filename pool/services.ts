import type { Client } from '@temporalio/client';
import type { ArtifactStore } from '../db/artifacts.js';
import type { Database } from '../db/database.js';
import type { RunRow } from '../db/runs.js';

/** What the pool needs of its caller. Each is asked for on first need, so that a mistake in a file waits for no service. */
export interface PoolServices {
  env: NodeJS.ProcessEnv;
  log(line: string): void;
  db(): Promise<Database>;
  store(): Promise<ArtifactStore>;
  /** A client whose workers share the store. */
  temporal(): Promise<Client>;
  /** Stores the true status of a run, whose workflow may have ended without a word. */
  reconcile(run: RunRow): Promise<unknown>;
}
