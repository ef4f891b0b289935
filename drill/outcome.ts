import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { sql } from 'drizzle-orm';
import type { RunResult } from '../client/index.js';
import { sha256 } from '../core/util/hash.js';
import type { Database } from '../db/database.js';

/** All that a fault must leave as it is, by name. */
export type Outcome = Map<string, unknown>;

const TIMES = ['seconds', 'secondsPerQuery'];

const untimed = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value), (key, inner) => (TIMES.includes(key) ? undefined : inner));

/** The digest, the costs, the models' files and every stored result of a run. */
export async function outcomeOf(db: Database, result: RunResult): Promise<Outcome> {
  const { runId, status, digest, cost, models } = result;
  const rows = await db.execute<{ name: string; value: unknown }>(sql`
    select concat_ws(' ', 'result', kind, key) as name, value from aeb.results where run_id = ${runId}
    union all select 'search ' || search, state from aeb.searches where run_id = ${runId}
    union all select concat_ws(' ', 'generation', search, generation), summary
      from aeb.generations where run_id = ${runId}
    union all select concat_ws(' ', 'candidate', search, id), (to_jsonb(candidates) - 'run_id')::json
      from aeb.candidates where run_id = ${runId}`);
  return new Map<string, unknown>([
    ['status', status],
    ['digest', digest],
    ['queries', cost.queries],
    ['model files', models.map(({ file }) => sha256(readFileSync(file)))],
    ...rows.map(({ name, value }): [string, unknown] => [name, untimed(value)]),
  ]);
}

export function differences(outcome: Outcome, unbroken: Outcome): string[] {
  return [...new Set([...unbroken.keys(), ...outcome.keys()])].flatMap((name) => {
    if (!outcome.has(name)) return `${name} is lost`;
    if (!unbroken.has(name)) return `${name} is extra`;
    return isDeepStrictEqual(outcome.get(name), unbroken.get(name)) ? [] : `${name} differs`;
  });
}
