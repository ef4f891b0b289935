import { and, eq, sql } from 'drizzle-orm';
import { chunks, groupBy } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import type { Database } from '../../db/database.js';
import { modelName, sampleName } from '../results/names.js';
import {
  areSameScale,
  describeScale,
  type HarnessRun,
  type ModelRow,
  type Results,
  rowsOf,
  type Scale,
  scaleOf,
  subsetOf,
} from '../results/results.js';
import { voteKeys } from '../results/vote-keys.js';
import { storedRows, storedSamples } from './load.js';
import { modelOfRow, partsOfKey, rowKey } from './row-keys.js';
import { poolResults, poolSamples, poolSources, poolVotes } from './schema.js';

/** Counts of results and votes. */
export interface AddCounts {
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

async function putSource(db: Database, name: string, scale: Scale, file: string | null): Promise<void> {
  const [known] = await db.select().from(poolSources).where(eq(poolSources.name, name));
  const metric = known?.scale.metric ?? scale.metric;
  if (known && !areSameScale(known.scale, scale)) {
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
async function putSamples(
  db: Database,
  source: string,
  { samples }: Results,
  harnessRun?: HarnessRun,
): Promise<number[]> {
  const known = new Map((await storedSamples(db, source)).map((sample) => [sample.name, sample]));
  let nextPosition = known.size;
  const merged = samples.map(({ name: given, text, tags }) => {
    const name = harnessRun?.hasOwnTexts ? sampleName(given, text, known.get(given)?.text) : given;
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

async function putRow(db: Database, source: string, key: string, row: Map<number, number>): Promise<void> {
  if (row.size === 0) {
    await db.delete(poolResults).where(and(eq(poolResults.source, source), eq(poolResults.model, key)));
    return;
  }
  await db.execute(sql`
    insert into ${poolResults} (source, model, positions, results)
    values (${source}, ${key}, ${`{${[...row.keys()].join()}}`}::text::int[], ${`{${[...row.values()].join()}}`}::text::float8[])
    on conflict (source, model) do update set positions = excluded.positions, results = excluded.results`);
}

/** A harness's run stands beside the model's others. Any other earlier result on the same sample gives way. */
async function putResults(
  db: Database,
  source: string,
  results: Results,
  positions: number[],
  counts: AddCounts,
  harnessRun?: HarnessRun,
): Promise<void> {
  const known = await storedRows(db, source, results.models);
  const keysOf = groupBy(known.keys(), (key) => partsOfKey(key).model);
  const resultsIn = (key: string): Map<number, number> => {
    const { samples, values }: ModelRow = known.get(key) ?? { samples: [], values: [] };
    return new Map(samples.map((position, at) => [position, values[at]]));
  };
  for (const [i, given] of rowsOf(results.cells, results.models.length).entries()) {
    const key = rowKey(results.models[i], harnessRun);
    const replaced = (keysOf.get(results.models[i]) ?? []).filter(
      (each) => partsOfKey(each).isHarnessRun === !harnessRun,
    );
    const rows = new Map([key, ...replaced].map((each) => [each, resultsIn(each)]));
    const touched = new Set<string>();
    for (const [k, sample] of given.samples.entries()) {
      const [position, value] = [positions[sample], given.values[k]];
      let earlier: number | undefined;
      for (const [each, row] of rows) {
        earlier ??= row.get(position);
        if (each === key && row.get(position) !== value) {
          row.set(position, value);
          touched.add(each);
        } else if (each !== key && row.delete(position)) touched.add(each);
      }
      counts[earlier === undefined ? 'added' : earlier === value ? 'unchanged' : 'changed']++;
    }
    for (const [each, row] of rows) if (touched.has(each)) await putRow(db, source, each, row);
  }
}

async function putVotes(
  db: Database,
  source: string,
  results: Results,
  positions: number[],
  counts: AddCounts,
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
    counts.added += added;
    counts.changed += written - added;
    counts.unchanged += some.length - written;
  }
}

/** The name under which the pool keeps a model at this commit. */
export async function nameInPool(db: Database, model: string, commit: string): Promise<string> {
  const rows = await db.select({ key: poolResults.model }).from(poolResults).where(eq(modelOfRow, model));
  return modelName(model, commit, rows.map(({ key }) => partsOfKey(key).commit).find(Boolean));
}

/** Call it inside `changePool`. `file` is the digest of a file whose name a source took. */
export async function addResults(
  db: Database,
  all: Results,
  file: string | null,
  harnessRun?: HarnessRun,
): Promise<AddCounts> {
  const counts = { added: 0, changed: 0, unchanged: 0 };
  for (const [source, samples] of groupBy(all.samples.keys(), (j) => all.samples[j].source)) {
    const results = subsetOf(all, samples);
    await putSource(db, source, scaleOf(results, 0), file);
    const positions = await putSamples(db, source, results, harnessRun);
    await putResults(db, source, results, positions, counts, harnessRun);
    await putVotes(db, source, results, positions, counts);
  }
  return counts;
}

/** The source that took its name from a file with this digest. */
export async function sourceOfFile(db: Database, file: string): Promise<string | undefined> {
  const [found] = await db
    .select({ name: poolSources.name })
    .from(poolSources)
    .where(sql`${file} = any(${poolSources.files})`);
  return found?.name;
}
