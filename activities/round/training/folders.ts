import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { ResultKey } from '../../../db/results.js';
import { findRun } from '../../../db/runs.js';
import type { StoredRun } from '../../../db/stored-run.js';

export interface TrainingFolders {
  /** This attempt's alone, for the job file and the trained model. */
  own: string;
  /** Shared by all attempts, each of which goes on from the latest there. */
  checkpoints: string;
}

/** Stores the result of `work` once, and leaves no file but the checkpoints of unfinished work. */
export async function onceInFolders<T>(
  { db, store, results, runId }: StoredRun,
  key: ResultKey<T>,
  name: string,
  work: (folders: TrainingFolders) => Promise<T>,
): Promise<void> {
  const attempt = join(name, randomUUID());
  try {
    await results.once(key, async () =>
      work({ own: await store.workFolder(runId, attempt), checkpoints: await store.workFolder(runId, name) }),
    );
  } catch (error) {
    // An attempt that was given up for lost may have finished first, and taken the folders away.
    if ((await results.get(key)) === null) throw error;
  } finally {
    await store.removeWork(runId, attempt);
    // It may also be this one, and have outlived its run.
    const status = (await findRun(db, runId))?.status ?? 'completed';
    if (status === 'completed' || status === 'cancelled') await store.removeWork(runId);
  }
  await store.removeWork(runId, name);
}
