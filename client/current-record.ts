import type { Database } from '../db/database.js';
import type { CommonRecord } from '../report/run-facts.js';
import type { Backend } from './backend.js';
import { currentRun } from './status.js';

export interface RunAddress {
  backend: Backend;
  id: string;
}

/** All that is stored of a run, with its true status. */
export async function currentRecord<T extends CommonRecord>(
  backend: Backend,
  read: (db: Database) => Promise<T>,
): Promise<T> {
  const services = await backend.services();
  const record = await read(services.db);
  const run = await currentRun(services, record.run);
  // It has ended in good order meanwhile, so there is more to read.
  return run.revision === record.run.revision ? { ...record, run } : currentRecord(backend, read);
}
