import { eq, sql } from 'drizzle-orm';
import { chunks, groupBy } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { type ModelRow, type Results, rowsOf, type Scale, scaleOf, subsetOf } from '../../core/pool/results.js';
import { voteKeys } from '../../core/pool/vote-keys.js';
import type { Database } from '../database.js';
import { poolResults, poolSamples, poolSources, poolVotes } from '../schema.js';
import { storedRows, storedSamples } from './load.js';

/** Counts of results and votes. */
export interface Tally {
  added: number;
  /** A model's later result on a sample replaces its earlier one. */
  changed: number;
  unchanged: number;
}

const POOL_LOCK = 0xaeb1;
const ROWS_AT_ONCE = 5000;

/** Changes read what is there and merge into it, so they take turns. */
export function changePool<T>(db: Database, change: (tx: Database) => Promise<T>): Promise<T> {
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${POOL_LOCK})`);
    return change(tx);
  });
}

function describeScale({ lowerIsBetter, levels, metric }: Scale): string {
  const what = levels ? `the levels ${levels.join(', ')}` : (metric ?? 'numbers');
  return `${what} (${lowerIsBetter ? 'lower' : 'higher'} is better)`;
}

async function putSource(db: Database, name: string, scale: Scale, file: string | null): Promise<void> {
  const [known] = await db.select().from(poolSources).where(eq(poolSources.name, name));
  const metric = known?.scale.metric ?? scale.metric;
  if (
    known &&
    describeScale({ ...known.scale, metric }) !== describeScale({ ...scale, metric: scale.metric ?? metric })
  ) {
    throw new UserError(
      `The source "${name}" holds ${describeScale(known.scale)}, and these are ${describeScale(scale)}. ` +
        'Match --metric, --levels and --lower-is-better to it, or pass another --source.',
    );
  }
  const set = { scale: { ...scale, metric }, files: [...new Set([...(known?.files ?? []), ...(file ? [file] : [])])] };
  await db
    .insert(poolSources)
    .values({ name, ...set })
    .onConflictDoUpdate({ target: poolSources.name, set });
}

/** Returns the position of each sample in its source. */
async function putSamples(db: Database, source: string, { samples }: Results): Promise<number[]> {
  const known = new Map((await storedSamples(db, source)).map((sample) => [sample.name, sample]));
  let nextPosition = known.size;
  const merged = samples.map(({ name, text, tags }) => {
    const old = known.get(name);
    const row = {
      position: old?.position ?? nextPosition++,
      name,
      text: text ?? old?.text ?? null,
      tags: [...new Set([...(old?.tags ?? []), ...tags])],
    };
    return { row, isNew: !old || old.text !== row.text || old.tags.length !== row.tags.length };
  });
  for (const rows of chunks(
    merged.flatMap(({ row, isNew }) => (isNew ? row : [])),
    ROWS_AT_ONCE,
  )) {
    await db.execute(sql`
      insert into ${poolSamples} (source, position, name, text, tags)
      select ${source}::text, * from json_to_recordset(${JSON.stringify(rows)}::text::json) as sample(position int, name text, text text, tags text[])
      on conflict (source, position) do update set text = excluded.text, tags = excluded.tags`);
  }
  return merged.map(({ row }) => row.position);
}

async function putResults(
  db: Database,
  source: string,
  results: Results,
  positions: number[],
  tally: Tally,
): Promise<void> {
  const known = await storedRows(db, source, results.models);
  for (const [i, given] of rowsOf(results.cells, results.models.length).entries()) {
    const model = results.models[i];
    const row: ModelRow = known.get(model) ?? { samples: [], values: [] };
    const places = new Map(row.samples.map((position, at) => [position, at]));
    const before = tally.added + tally.changed;
    for (const [k, sample] of given.samples.entries()) {
      const at = places.get(positions[sample]) ?? row.samples.push(positions[sample]) - 1;
      tally[at === row.values.length ? 'added' : row.values[at] === given.values[k] ? 'unchanged' : 'changed']++;
      row.values[at] = given.values[k];
    }
    if (tally.added + tally.changed === before) continue;
    await db.execute(sql`
      insert into ${poolResults} (source, model, positions, results)
      values (${source}, ${model}, ${`{${row.samples.join()}}`}::text::int[], ${`{${row.values.join()}}`}::text::float8[])
      on conflict (source, model) do update set positions = excluded.positions, results = excluded.results`);
  }
}

async function putVotes(
  db: Database,
  source: string,
  results: Results,
  positions: number[],
  tally: Tally,
): Promise<void> {
  const keys = voteKeys(results);
  const rows = results.votes.map(({ sample, left, right, outcome, voter, epsilon }, i) => {
    const [first, second] = [results.models[left], results.models[right]];
    const sides = first < second ? { first, second, outcome } : { first: second, second: first, outcome: 1 - outcome };
    return { key: keys[i], position: positions[sample], ...sides, voter, epsilon };
  });
  for (const some of chunks(rows, ROWS_AT_ONCE)) {
    // A row that was inserted, and not updated, has no `xmax`.
    const [{ added, written }] = await db.execute<{ added: number; written: number }>(sql`
      with written as (
        insert into ${poolVotes} as old (source, key, position, left_model, right_model, outcome, voter, epsilon)
        select ${source}::text, * from json_to_recordset(${JSON.stringify(some)}::text::json)
          as vote(key text, position int, first text, second text, outcome float8, voter text, epsilon float8)
        on conflict (source, key) do update set outcome = excluded.outcome, epsilon = excluded.epsilon
          where (old.outcome, old.epsilon) is distinct from (excluded.outcome, excluded.epsilon)
        returning xmax = 0 as is_new)
      select count(*) filter (where is_new)::int as added, count(*)::int as written from written`);
    tally.added += added;
    tally.changed += written - added;
    tally.unchanged += some.length - written;
  }
}

/** Call it inside `changePool`. `file` is the digest of a file whose name a source took. */
export async function addResults(db: Database, all: Results, file: string | null): Promise<Tally> {
  const tally = { added: 0, changed: 0, unchanged: 0 };
  for (const [source, samples] of groupBy(all.samples.keys(), (j) => all.samples[j].source)) {
    const results = subsetOf(all, samples);
    await putSource(db, source, scaleOf(results, 0), file);
    const positions = await putSamples(db, source, results);
    await putResults(db, source, results, positions, tally);
    await putVotes(db, source, results, positions, tally);
  }
  return tally;
}

/** The source that took its name from a file with this digest. */
export async function sourceOfFile(db: Database, file: string): Promise<string | undefined> {
  const [found] = await db
    .select({ name: poolSources.name })
    .from(poolSources)
    .where(sql`${file} = any(${poolSources.files})`);
  return found?.name;
}
