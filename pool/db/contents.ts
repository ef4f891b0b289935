import { eq, or, sql } from 'drizzle-orm';
import { UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import type { Database } from '../../db/database.js';
import type { Query } from '../results/query.js';
import type { Scale } from '../results/results.js';
import { changePool } from './add.js';
import { modelOfRow } from './row-keys.js';
import { poolEmbeddings, poolQueries, poolResults, poolSamples, poolSources, poolVotes } from './schema.js';

export type SourceSummary = {
  name: string;
  scale: Scale;
  samples: number;
  /** Those with results or votes. */
  models: number;
  results: number;
  votes: number;
};

export interface PoolContents {
  sources: SourceSummary[];
  /** The most used first. */
  tags: { name: string; samples: number }[];
  queries: { name: string; query: Query }[];
}

export interface Removal {
  sources?: string[];
  models?: string[];
  queries?: string[];
}

export async function contentsOf(db: Database): Promise<PoolContents> {
  const sources = await db.execute<SourceSummary>(sql`
    select name, scale,
      (select count(*)::int from ${poolSamples} where source = own.name) as samples,
      (select count(*)::int from (
        select ${modelOfRow} from ${poolResults} where source = own.name
        union select unnest(array[left_model, right_model]) from ${poolVotes} where source = own.name) names) as models,
      (select coalesce(sum(cardinality(positions)), 0)::int from ${poolResults} where source = own.name) as results,
      (select count(*)::int from ${poolVotes} where source = own.name) as votes
    from ${poolSources} own order by name`);
  const tags = await db.execute<PoolContents['tags'][number]>(sql`
    select tag as name, count(*)::int as samples from ${poolSamples}, unnest(tags) tag group by tag order by 2 desc, 1`);
  return {
    sources: [...sources],
    tags: [...tags],
    queries: await db.select().from(poolQueries).orderBy(poolQueries.name),
  };
}

export async function saveQuery(db: Database, name: string, query: Query): Promise<void> {
  await db.insert(poolQueries).values({ name, query }).onConflictDoUpdate({ target: poolQueries.name, set: { query } });
}

export async function savedQuery(db: Database, name: string): Promise<Query> {
  const all = await db.select().from(poolQueries);
  const found = all.find((saved) => saved.name === name);
  if (found) return found.query;
  throw new UserError(
    `There is no saved query "${name}". Saved: ${shortList(all.map((saved) => saved.name)) || 'none'}.`,
  );
}

/** Removes all of them, or nothing if one is unknown. */
export function removeFromPool(db: Database, { sources = [], models = [], queries = [] }: Removal): Promise<void> {
  const check = (kind: string, name: string, ...removed: { count: number }[]): void => {
    if (removed.every(({ count }) => count === 0))
      throw new UserError(`The pool has no ${kind} "${name}", so nothing was removed. Check the name.`);
  };
  return changePool(db, async (tx) => {
    for (const name of new Set(models)) {
      const results = await tx.delete(poolResults).where(eq(modelOfRow, name));
      const votes = await tx.delete(poolVotes).where(or(eq(poolVotes.leftModel, name), eq(poolVotes.rightModel, name)));
      check('model', name, results, votes);
    }
    for (const name of new Set(sources))
      check('source', name, await tx.delete(poolSources).where(eq(poolSources.name, name)));
    for (const name of new Set(queries))
      check('saved query', name, await tx.delete(poolQueries).where(eq(poolQueries.name, name)));
    // An embedding tells of its text, and belongs to no one source.
    if (sources.length > 0) await tx.delete(poolEmbeddings);
  });
}
