import { and, eq, getTableColumns, inArray, type SQL, sql } from 'drizzle-orm';
import { isRoundSearch } from '../core/run/search-names.js';
import { flipRateOf } from '../core/search/candidate.js';
import type { GenerationResult, GenerationSummary, SearchState } from '../core/search/scheduler.js';
import { chunks, uniqueBy } from '../core/util/arrays.js';
import { type Database, shortTransaction } from './database.js';
import { kinds } from './kinds.js';
import { type Source, StoredResults } from './results.js';
import { candidates, generations, searches } from './schema.js';
import { searchState } from './sources.js';

/** `version` changes with every write to the row. */
export type SearchRow = typeof searches.$inferSelect & { version: string };

/** Postgres's own record of the transaction that last wrote the row. */
const version = sql<string>`xmin::text`;

/** Keeps an insert well under Postgres's limit on parameters. */
const ROWS_PER_INSERT = 2000;

export async function insertSearch(db: Database, runId: string, search: string, state: SearchState): Promise<void> {
  await db
    .insert(searches)
    .values({ runId, search, generation: 0, queries: 0, seconds: 0, state })
    .onConflictDoNothing();
}

const isSearch = (runId: string, search: string): SQL | undefined =>
  and(eq(searches.runId, runId), eq(searches.search, search));

export async function findSearch(db: Database, runId: string, search: string): Promise<SearchRow | undefined> {
  const columns = { ...getTableColumns(searches), version };
  return (await db.select(columns).from(searches).where(isSearch(runId, search)))[0];
}

export async function getSearch(db: Database, runId: string, search: string): Promise<SearchRow> {
  const row = await findSearch(db, runId, search);
  if (!row) throw new Error(`The search "${search}" of run ${runId} has not begun.`);
  return row;
}

export async function setSearchState(db: Database, runId: string, search: string, state: SearchState): Promise<void> {
  await db.update(searches).set({ state }).where(isSearch(runId, search));
}

/** Deletes the results that derive from these sources, and with a search's plan its state, generations and lineage. */
export async function invalidateRun(tx: Database, runId: string, ...changed: Source[]): Promise<void> {
  await new StoredResults(tx, runId).invalidate(...changed);
  const isStale = (search: string): boolean =>
    changed.some(({ names: [own] }) => kinds.searchPlan(search).sources.includes(own));
  const stale = (await searchesOf(tx, runId)).map(({ search }) => search).filter(isStale);
  for (const table of [candidates, generations, searches])
    await tx.delete(table).where(and(eq(table.runId, runId), inArray(table.search, stale)));
}

export function searchesOf(db: Database, runId: string): Promise<Omit<SearchRow, 'state' | 'runId' | 'version'>[]> {
  const { search, generation, queries, seconds } = searches;
  return db.select({ search, generation, queries, seconds }).from(searches).where(eq(searches.runId, runId));
}

export async function roundSearchesOf(db: Database, runId: string): ReturnType<typeof searchesOf> {
  return (await searchesOf(db, runId)).filter(({ search }) => isRoundSearch(search));
}

/**
 * Moves a search on by some generations, wholly or not at all, and returns its new version; null if it has been written
 * to since `from` was read. `seconds` counts from the search's start.
 */
export function saveGenerations(
  db: Database,
  from: Pick<SearchRow, 'runId' | 'search' | 'version'>,
  told: GenerationResult[],
  seconds: number,
): Promise<string | null> {
  const { runId, search } = from;
  const { state } = told[told.length - 1];
  return shortTransaction(db, async (tx) => {
    const [moved] = await tx
      .update(searches)
      .set({ state, generation: state.generation, queries: state.queries, seconds })
      .where(and(isSearch(runId, search), eq(version, from.version)))
      .returning({ version });
    if (!moved) return null;
    for (const part of chunks(told, ROWS_PER_INSERT)) {
      await tx
        .insert(generations)
        .values(part.map(({ summary }) => ({ runId, search, generation: summary.generation, summary })));
    }
    const latestFirst = told.flatMap(({ scored }) => scored).reverse();
    const rows = uniqueBy(latestFirst, ({ id }) => id).map((candidate) => {
      const { id, origin, parents, recipe, counts } = candidate;
      const meanFidelity = counts.queries > 0 ? counts.fidelity / counts.queries : null;
      const scores = { samples: counts.samples, flipRate: flipRateOf(candidate), meanFidelity };
      // As text, since Postgres refuses to take apart JSON that holds a NUL, as a subgroup's name may.
      return { id, origin, parents, recipe: JSON.stringify(recipe), ...scores };
    });
    // One parameter for all rows: building a query with one for each value costs more than running it.
    await tx.execute(sql`
      insert into ${candidates} (run_id, search, id, origin, parents, recipe, samples, flip_rate, mean_fidelity)
      select ${runId}::text, ${search}::text, id, origin, parents, recipe::json, samples, "flipRate", "meanFidelity"
      from json_to_recordset(${JSON.stringify(rows)}::text::json)
        as scored(id text, origin text, parents text[], recipe text, samples int, "flipRate" float8, "meanFidelity" float8)
      on conflict (run_id, search, id) do update
        set samples = excluded.samples, flip_rate = excluded.flip_rate, mean_fidelity = excluded.mean_fidelity`);
    await new StoredResults(tx, runId).invalidate(searchState(search));
    return moved.version;
  });
}

export async function historyOf(db: Database, runId: string, search: string): Promise<GenerationSummary[]> {
  const rows = await db
    .select({ summary: generations.summary })
    .from(generations)
    .where(and(eq(generations.runId, runId), eq(generations.search, search)))
    .orderBy(generations.generation);
  return rows.map(({ summary }) => summary);
}
