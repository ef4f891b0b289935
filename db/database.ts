import { readFileSync } from 'node:fs';
import { sql } from 'drizzle-orm';
import { drizzle, type PostgresJsDatabase } from 'drizzle-orm/postgres-js';
import { migrate } from 'drizzle-orm/postgres-js/migrator';
import postgres from 'postgres';
import { packagePath } from '../compute/package.js';
import { refuseNewer } from '../core/format-version.js';

export type Database = PostgresJsDatabase;

export interface Connection {
  db: Database;
  close(): Promise<void>;
}

const MIGRATION_LOCK = 0xaeb;
const MIGRATIONS = packagePath('db', 'migrations');
const UNDEFINED_TABLE = '42P01';

function connect(url: string, max: number): postgres.Sql {
  return postgres(url, { max, connect_timeout: 10, onnotice: () => {}, backoff: () => 0.2 });
}

/** drizzle's migrator takes no lock, so one connection holds a lock and migrates through it. */
async function migrateUnderLock(url: string): Promise<void> {
  const client = connect(url, 1);
  try {
    await client`select pg_advisory_lock(${MIGRATION_LOCK})`;
    await migrate(drizzle(client), {
      migrationsFolder: MIGRATIONS,
      migrationsSchema: 'aeb_migrations',
    });
  } finally {
    await client.end({ timeout: 1 });
  }
}

/** A database's format version is the number of migrations that it has had. */
async function isCurrent(client: postgres.Sql): Promise<boolean> {
  const known: number = JSON.parse(readFileSync(`${MIGRATIONS}/meta/_journal.json`, 'utf8')).entries.length;
  const applied = await client`select from aeb_migrations.__drizzle_migrations`.catch((error: { code?: string }) => {
    if (error.code === UNDEFINED_TABLE) return [];
    throw error;
  });
  refuseNewer('The database', { formatVersion: applied.length }, known);
  return applied.length === known;
}

/** Connects, and brings the tables up to date. */
export async function openDatabase(url: string, connections = 4): Promise<Connection> {
  const client = connect(url, connections);
  const close = (): Promise<void> => client.end({ timeout: 1 });
  try {
    if (!(await isCurrent(client))) await migrateUnderLock(url);
  } catch (error) {
    await close();
    throw error;
  }
  return { db: drizzle(client), close };
}

/** A transaction that the server ends if its client hangs, so that a frozen worker's locks hold up no other. */
export function shortTransaction<T>(db: Database, work: (tx: Database) => Promise<T>): Promise<T> {
  return db.transaction(async (tx) => {
    // The second limit also covers a hang in mid-statement, and needs Postgres 17.
    await tx.execute(sql`
      select set_config(name, most, true)
      from (values ('idle_in_transaction_session_timeout', '10s'), ('transaction_timeout', '60s')) limits(name, most)
      where current_setting(name, true) is not null`);
    return work(tx);
  });
}
