import { readFileSync } from 'node:fs';
import { sql } from 'drizzle-orm';
import { drizzle, type PostgresJsDatabase } from 'drizzle-orm/postgres-js';
import { migrate } from 'drizzle-orm/postgres-js/migrator';
import type postgres from 'postgres';
import { refuseNewer } from '../core/util/format-version.js';
import { hashOf } from '../core/util/hash.js';
import { packagePath } from '../system/package.js';
import { type Messages, messagesOf } from './messages.js';
import { connectPostgres } from './postgres.js';

export type Database = PostgresJsDatabase;

export interface Connection {
  db: Database;
  messages: Messages;
  close(): Promise<void>;
}

const MIGRATION_LOCK = 0xaeb;
const MIGRATIONS = packagePath('db', 'migrations');
const UNDEFINED_TABLE = '42P01';

/** drizzle's migrator takes no lock. This one lasts for a transaction, as a session's would not behind a pooler. */
async function migrateUnderLock(client: postgres.Sql): Promise<void> {
  await client.begin(async (tx) => {
    await tx`select pg_advisory_xact_lock(${MIGRATION_LOCK})`;
    // The migrator begins a transaction of its own, which here is a savepoint.
    const nested = { options: client.options, unsafe: tx.unsafe, begin: tx.savepoint } as unknown as postgres.Sql;
    await migrate(drizzle({ client: nested }), { migrationsFolder: MIGRATIONS, migrationsSchema: 'aeb_migrations' });
  });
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

/** Connects, and brings the tables up to date. With `querySeconds`, a query that takes longer fails. */
export async function openDatabase(url: string, connections = 4, querySeconds = 0): Promise<Connection> {
  const client = connectPostgres(url, {
    max: connections,
    connect_timeout: 10,
    query_timeout: querySeconds,
    backoff: () => 0.2,
  });
  const close = (): Promise<void> => client.end({ timeout: 1 });
  try {
    if (!(await isCurrent(client))) await migrateUnderLock(client);
  } catch (error) {
    await close();
    throw error;
  }
  return { db: drizzle(client), messages: messagesOf(client), close };
}

/** Names these very tables, under whatever address. A copy of the server's files keeps it; a restored dump gets another. */
export async function databaseId(db: Database): Promise<string> {
  const [row] = await db.execute(sql`
    select system_identifier::text as server, oid::text as database, 'aeb.runs'::regclass::oid::text as runs
    from pg_control_system(), pg_database where datname = current_database()`);
  return hashOf([row.server, row.database, row.runs]).slice(0, 16);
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
