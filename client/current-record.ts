import type { Database } from '../db/database.js';
import type { ModelRun } from '../report/read-content.js';
import { readRecord } from '../report/record.js';
import { resultOf } from '../report/result.js';
import type { CommonRecord } from '../report/run-facts.js';
import type { Backend } from './backend.js';
import { furtherRunsOf } from './further-runs.js';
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

/** A run's record and its result, both as of one moment. */
export async function readModelRun({ backend, id }: RunAddress): Promise<ModelRun> {
  const store = await backend.store();
  const record = await currentRecord(backend, (db) => readRecord(db, store, id));
  const further = await furtherRunsOf((await backend.services()).db, record.run);
  const results = await Promise.all(further.map(async ({ id }) => (await readModelRun({ backend, id })).result));
  return { record, result: await resultOf(record, store, results) };
}
