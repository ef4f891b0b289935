import { and, eq } from 'drizzle-orm';
import { type Change, changeSchema } from '../core/run/changes.js';
import { sha256 } from '../core/util/hash.js';
import type { Database } from './database.js';
import { authorisedChanges } from './schema.js';

/** Of the change as the worker gets it. */
const digestOf = (change: Change): string => sha256(JSON.stringify(changeSchema.parse(change)));

/** Shows the worker that a change comes from someone who has the database's password. */
export async function vouchFor(db: Database, runId: string, change: Change): Promise<void> {
  await db
    .insert(authorisedChanges)
    .values({ runId, digest: digestOf(change) })
    .onConflictDoNothing();
}

export async function isVouchedFor(db: Database, runId: string, change: Change): Promise<boolean> {
  return (
    (await db.$count(
      authorisedChanges,
      and(eq(authorisedChanges.runId, runId), eq(authorisedChanges.digest, digestOf(change))),
    )) > 0
  );
}
