import { and, eq, max } from 'drizzle-orm';
import type { Recipe } from '../core/recipes/recipe.js';
import { UserError } from '../core/util/errors.js';
import type { Database } from './database.js';
import { champions, runs, schedules } from './schema.js';

export type ScheduleRow = typeof schedules.$inferSelect;
export type ChampionRow = typeof champions.$inferSelect;

export async function findSchedule(db: Database, name: string): Promise<ScheduleRow | undefined> {
  return (await db.select().from(schedules).where(eq(schedules.name, name)))[0];
}

export async function getSchedule(db: Database, name: string): Promise<ScheduleRow> {
  const schedule = await findSchedule(db, name);
  if (!schedule) throw new UserError(`There is no schedule "${name}". "aeb schedule list" shows the schedules.`);
  return schedule;
}

export function listSchedules(db: Database): Promise<ScheduleRow[]> {
  return db.select().from(schedules).orderBy(schedules.name);
}

/** A schedule made again under its old name keeps its champions and its archive. */
export async function saveSchedule(db: Database, schedule: Omit<ScheduleRow, 'archive' | 'champion'>): Promise<void> {
  await db
    .insert(schedules)
    .values({ ...schedule, archive: [] })
    .onConflictDoUpdate({ target: schedules.name, set: schedule });
}

export async function setArchive(db: Database, name: string, archive: Recipe[]): Promise<void> {
  await db.update(schedules).set({ archive }).where(eq(schedules.name, name));
}

export async function setChampion(db: Database, name: string, version: number): Promise<void> {
  await db.update(schedules).set({ champion: version }).where(eq(schedules.name, name));
}

/** The oldest first. */
export function championsOf(db: Database, schedule: string): Promise<ChampionRow[]> {
  return db.select().from(champions).where(eq(champions.schedule, schedule)).orderBy(champions.version);
}

export async function findChampion(db: Database, schedule: string, version: number): Promise<ChampionRow | undefined> {
  const where = and(eq(champions.schedule, schedule), eq(champions.version, version));
  return (await db.select().from(champions).where(where))[0];
}

/** The version that was in force when this one was promoted; the one before it, if its night has been removed. */
export async function replacedBy(db: Database, schedule: string, version: number): Promise<number | undefined> {
  if (version === 0) return undefined;
  const [night] = await db
    .select({ request: runs.request })
    .from(champions)
    .innerJoin(runs, eq(runs.id, champions.runId))
    .where(and(eq(champions.schedule, schedule), eq(champions.version, version)));
  return night ? (night.request.champion?.version ?? 0) : version - 1;
}

type NewChampion = Omit<ChampionRow, 'version' | 'promotedAt'>;

export async function recordOriginal(db: Database, original: NewChampion): Promise<void> {
  await db
    .insert(champions)
    .values({ ...original, version: 0 })
    .onConflictDoNothing();
}

/** Puts a new version in force, unless the champion that it beat has been replaced meanwhile. Call in a transaction. */
export async function promote(tx: Database, champion: NewChampion, beaten: number): Promise<number | null> {
  const [schedule] = await tx.select().from(schedules).where(eq(schedules.name, champion.schedule)).for('update');
  if (schedule.champion !== beaten) return null;
  const [{ latest }] = await tx
    .select({ latest: max(champions.version) })
    .from(champions)
    .where(eq(champions.schedule, champion.schedule));
  const version = (latest ?? 0) + 1;
  await tx.insert(champions).values({ ...champion, version });
  await setChampion(tx, champion.schedule, version);
  return version;
}
