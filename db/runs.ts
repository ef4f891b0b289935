import { and, desc, eq, inArray, ne, sql } from 'drizzle-orm';
import {
  type CommonConfig,
  isOpen,
  type Note,
  type Progress,
  type RunError,
  type RunRequest,
  type RunStatus,
} from '../core/run/run.js';
import { UserError } from '../core/util/errors.js';
import { sha256 } from '../core/util/hash.js';
import type { Database } from './database.js';
import { notes, runs } from './schema.js';

export type RunRow = typeof runs.$inferSelect;

const STARTING: Progress = { phase: 'starting', detail: 'waiting for a worker' };
const NEXT_REVISION = sql`${runs.revision} + 1`;
const NOW = sql`now()`;
const QUIET_SECONDS = sql`extract(epoch from now() - ${runs.progressAt})`.mapWith(Number);

/** A row's config is typed as that of model files. Another kind of run parses it with its own schema. */
const asStored = (request: RunRequest<CommonConfig>): RunRequest => request as RunRequest;

/** False if the id is taken. */
export async function insertRun(
  db: Database,
  id: string,
  request: RunRequest<CommonConfig>,
  schedule?: string,
): Promise<boolean> {
  const inserted = await db
    .insert(runs)
    .values({ id, request: asStored(request), schedule, status: 'running', progress: STARTING })
    .onConflictDoNothing()
    .returning({ id: runs.id });
  return inserted.length > 0;
}

export async function deleteRun(db: Database, id: string): Promise<void> {
  await db.delete(runs).where(eq(runs.id, id));
}

export async function findRun(db: Database, id: string): Promise<RunRow | undefined> {
  return (await db.select().from(runs).where(eq(runs.id, id)))[0];
}

export async function getRun(db: Database, id: string): Promise<RunRow> {
  const run = await findRun(db, id);
  if (!run) throw new UserError(`There is no run "${id}". "aeb list" shows the runs.`);
  return run;
}

/** The latest first. */
export function listRuns(db: Database, filter: { schedule?: string; limit: number }): Promise<RunRow[]> {
  const where = filter.schedule === undefined ? undefined : eq(runs.schedule, filter.schedule);
  return db.select().from(runs).where(where).orderBy(desc(runs.startedAt)).limit(filter.limit);
}

/**
 * Changes an open run only, so that a late write cannot undo how it ended; with `activeAt`, nor a retry since.
 * Returns whether it did.
 */
export async function setStatus(
  db: Database,
  id: string,
  status: RunStatus,
  error?: RunError,
  activeAt?: Date,
): Promise<boolean> {
  const ending = isOpen(status) ? { endedAt: null } : { endedAt: new Date(), revision: NEXT_REVISION };
  // A row that was not written through a Date may hold microseconds.
  const isSameStart = activeAt && sql`date_trunc('milliseconds', ${runs.activeAt}) = ${activeAt.toISOString()}`;
  const changed = await db
    .update(runs)
    .set({ status, error: error ?? null, ...ending })
    .where(and(eq(runs.id, id), inArray(runs.status, ['running', 'paused']), isSameStart))
    .returning({ id: runs.id });
  return changed.length > 0;
}

/** Makes writes of results and other changes wait for the end of this transaction. */
export async function lockRun(tx: Database, id: string): Promise<void> {
  await tx.select({ id: runs.id }).from(runs).where(eq(runs.id, id)).for('update');
}

/** From here on, work that began earlier stores no result. */
export async function advanceRevision(tx: Database, id: string): Promise<void> {
  await tx.update(runs).set({ revision: NEXT_REVISION }).where(eq(runs.id, id));
}

export async function reopenRun(db: Database, id: string): Promise<void> {
  await db
    .update(runs)
    .set({ status: 'running', error: null, endedAt: null, activeAt: new Date(), progress: STARTING, progressAt: NOW })
    .where(eq(runs.id, id));
}

/** Without `progress` it only notes that some work has finished. */
export async function setProgress(db: Database, id: string, progress?: Progress): Promise<void> {
  await db.update(runs).set({ progress, progressAt: NOW }).where(eq(runs.id, id));
}

export async function quietSecondsOf(db: Database, id: string): Promise<number> {
  return (await db.select({ seconds: QUIET_SECONDS }).from(runs).where(eq(runs.id, id)))[0]?.seconds ?? 0;
}

/** The phases of the other runs that have finished some work in the last `seconds`. */
export async function phasesAtWork(db: Database, except: string, seconds: number): Promise<Progress['phase'][]> {
  const rows = await db
    .select({ progress: runs.progress })
    .from(runs)
    .where(and(eq(runs.status, 'running'), ne(runs.id, except), sql`${QUIET_SECONDS} < ${seconds}`));
  return rows.map(({ progress }) => progress.phase).filter((phase) => phase !== 'starting' && phase !== 'review');
}

/** Tells the run's activities that Temporal is about to cancel them, which they hear only by a heartbeat. */
export async function announceInterruption(db: Database, id: string): Promise<void> {
  await db.update(runs).set({ interruptedAt: NOW }).where(eq(runs.id, id));
}

export async function wasInterruptedWithin(db: Database, id: string, seconds: number): Promise<boolean> {
  const isRecent = sql`extract(epoch from now() - ${runs.interruptedAt}) < ${seconds}`;
  return (await db.$count(runs, and(eq(runs.id, id), isRecent))) > 0;
}

/** A note is kept once under its key, which is its text unless the text can differ between attempts. */
export async function addNote(db: Database, runId: string, note: Note, key = sha256(note.text)): Promise<void> {
  await db.insert(notes).values({ runId, key, note }).onConflictDoNothing();
}

export async function notesOf(db: Database, runId: string): Promise<Note[]> {
  const rows = await db.select({ note: notes.note }).from(notes).where(eq(notes.runId, runId)).orderBy(notes.position);
  return rows.map(({ note }) => note);
}

export function countRuns(db: Database, schedule: string): Promise<number> {
  return db.$count(runs, eq(runs.schedule, schedule));
}

export async function setRequest(db: Database, id: string, request: RunRequest<CommonConfig>): Promise<void> {
  await db
    .update(runs)
    .set({ request: asStored(request) })
    .where(eq(runs.id, id));
}
