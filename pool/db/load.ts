import { and, eq, inArray, sql } from 'drizzle-orm';
import { UserError } from '../../core/util/errors.js';
import type { Database } from '../../db/database.js';
import { ResultsBuilder } from '../results/builder.js';
import { sourcesNamed } from '../results/query.js';
import { isLogLikelihood, type ModelRow, type Results } from '../results/results.js';
import { modelOfRow, partsOfKey } from './row-keys.js';
import { poolResults, poolSamples, poolSources, poolVotes } from './schema.js';

export function storedSamples(db: Database, source: string): Promise<(typeof poolSamples.$inferSelect)[]> {
  return db.select().from(poolSamples).where(eq(poolSamples.source, source)).orderBy(poolSamples.position);
}

/** By their keys. The arrays come as text, which `JSON.parse` reads many times faster than the driver reads an array. */
export async function storedRows(db: Database, source: string, models?: string[]): Promise<Map<string, ModelRow>> {
  const rows = await db
    .select({
      model: poolResults.model,
      positions: sql<string>`${poolResults.positions}::text`,
      results: sql<string>`${poolResults.results}::text`,
    })
    .from(poolResults)
    .where(and(eq(poolResults.source, source), models && inArray(modelOfRow, models)))
    .orderBy(sql`${poolResults.model} collate "C"`);
  const numbers = (array: string): number[] => JSON.parse(`[${array.slice(1, -1)}]`);
  return new Map(
    rows.map(({ model, positions, results }) => [model, { samples: numbers(positions), values: numbers(results) }]),
  );
}

async function load(db: Database, wanted: string[] = []): Promise<Results> {
  const sources = await db.select().from(poolSources).orderBy(poolSources.name);
  if (sources.length === 0) throw new UserError('The pool is empty. Fill it with "aeb pool add", or name a file.');
  const named = sourcesNamed(
    wanted,
    sources.map(({ name }) => name),
  );
  const builder = new ResultsBuilder();
  for (const { name: source, scale } of sources) {
    if (wanted.length > 0 && !named.includes(source)) continue;
    const rows = await storedRows(db, source);
    // A scale that an earlier release stored may point the way of the perplexity, and not of the values.
    const areLikelihoods = [...rows.values()].every(({ values }) =>
      values.every((value) => isLogLikelihood(scale.metric, value)),
    );
    builder.scales.set(source, rows.size > 0 && areLikelihoods ? { ...scale, lowerIsBetter: false } : scale);
    const places = (await storedSamples(db, source)).map(({ name, text, tags }) =>
      builder.sample(source, name, text, tags),
    );
    for (const [key, { samples, values }] of rows) {
      const model = builder.model(partsOfKey(key).model);
      for (let i = 0; i < samples.length; i++) builder.result(model, places[samples[i]], values[i]);
    }
    const votes = await db.select().from(poolVotes).where(eq(poolVotes.source, source)).orderBy(poolVotes.key);
    for (const { position, leftModel, rightModel, outcome, voter, epsilon } of votes) {
      builder.vote({
        sample: places[position],
        left: builder.model(leftModel),
        right: builder.model(rightModel),
        outcome,
        voter,
        epsilon,
      });
    }
  }
  return builder.build();
}

/** The pool, or some of its sources, as of one moment. */
export function loadResults(db: Database, sources?: string[]): Promise<Results> {
  return db.transaction((tx) => load(tx, sources), { isolationLevel: 'repeatable read', accessMode: 'read only' });
}
