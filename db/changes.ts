import { and, eq, or } from 'drizzle-orm';
import type { Recipe } from '../core/recipes/recipe.js';
import { type Change, changeSchema } from '../core/run/changes.js';
import { sha256 } from '../core/util/hash.js';
import type { Database } from './database.js';
import type { RunRow } from './runs.js';
import { authorisedChanges, changes, reviews, runs } from './schema.js';

export type ChangeRow = typeof changes.$inferSelect;
export type ReviewRow = typeof reviews.$inferSelect;

/** False if it was recorded already. */
export async function recordChange(db: Database, change: Omit<ChangeRow, 'position' | 'at'>): Promise<boolean> {
  return (await db.insert(changes).values(change).onConflictDoNothing().returning({ id: changes.id })).length > 0;
}

export function changesOf(db: Database, runId: string): Promise<ChangeRow[]> {
  return db.select().from(changes).where(eq(changes.runId, runId)).orderBy(changes.position);
}

export async function saveReview(db: Database, review: ReviewRow): Promise<void> {
  await db
    .insert(reviews)
    .values(review)
    .onConflictDoUpdate({ target: [reviews.runId, reviews.challenge], set: { decision: review.decision } });
}

export async function removeReview(db: Database, runId: string, challenge: string): Promise<void> {
  await db.delete(reviews).where(and(eq(reviews.runId, runId), eq(reviews.challenge, challenge)));
}

export function reviewsOf(db: Database, runId: string): Promise<ReviewRow[]> {
  return db.select().from(reviews).where(eq(reviews.runId, runId)).orderBy(reviews.challenge);
}

/** A rejection on one night of a schedule holds for all its nights. */
export async function rejectedRecipes(
  db: Database,
  { id, schedule }: Pick<RunRow, 'id' | 'schedule'>,
): Promise<Recipe[]> {
  const rows = await db
    .select({ recipe: reviews.recipe })
    .from(reviews)
    .innerJoin(runs, eq(runs.id, reviews.runId))
    .where(and(eq(reviews.decision, 'reject'), or(eq(runs.id, id), schedule ? eq(runs.schedule, schedule) : undefined)))
    .orderBy(reviews.challenge);
  return rows.map(({ recipe }) => recipe);
}

/** Of the change as the worker gets it. */
const digestOf = (change: Change): string => sha256(JSON.stringify(changeSchema.parse(change)));

/** Shows the worker that a change comes from someone who has the database's password. */
export async function authoriseChange(db: Database, runId: string, change: Change): Promise<void> {
  await db
    .insert(authorisedChanges)
    .values({ runId, digest: digestOf(change) })
    .onConflictDoNothing();
}

export async function isAuthorised(db: Database, runId: string, change: Change): Promise<boolean> {
  return (
    (await db.$count(
      authorisedChanges,
      and(eq(authorisedChanges.runId, runId), eq(authorisedChanges.digest, digestOf(change))),
    )) > 0
  );
}

export async function findChange(db: Database, runId: string, id: string): Promise<ChangeRow | undefined> {
  return (await changesOf(db, runId)).find((change) => change.id === id);
}
