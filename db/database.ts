import { DrizzleQueryError } from 'drizzle-orm';
import { drizzle, type PostgresJsDatabase } from 'drizzle-orm/postgres-js';
import { migrate } from 'drizzle-orm/postgres-js/migrator';
import postgres from 'postgres';
import { packagePath } from '../compute/package.js';

export { isOutage } from './outage.js';

export type Database = PostgresJsDatabase;

export interface Connection {
  db: Database;
  close(): Promise<void>;
}

const MIGRATION_LOCK = 0xaeb;

function connect(url: string, max: number): postgres.Sql {
  return postgres(url, { max, connect_timeout: 10, onnotice: () => {}, backoff: () => 0.2 });
}

/** drizzle's migrator takes no lock, so one connection holds a lock and migrates through it. */
async function migrateUnderLock(url: string): Promise<void> {
  const client = connect(url, 1);
  try {
    await client`select pg_advisory_lock(${MIGRATION_LOCK})`;
    await migrate(drizzle(client), {
      migrationsFolder: packagePath('db', 'migrations'),
      migrationsSchema: 'aeb_migrations',
    });
  } finally {
    await client.end({ timeout: 1 });
  }
}

/** Connects, and brings the tables up to date. */
export async function openDatabase(url: string, connections = 4): Promise<Connection> {
  await migrateUnderLock(url);
  const client = connect(url, connections);
  return { db: drizzle(client), close: () => client.end({ timeout: 1 }) };
}

/** drizzle's own message lists every parameter of the query, which can run to megabytes. */
export function withoutQuery(error: unknown): unknown {
  return error instanceof DrizzleQueryError ? error.cause : error;
}
