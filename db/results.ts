import { and, arrayOverlaps, eq, type SQL, sql } from 'drizzle-orm';
import type { Database } from './database.js';
import { results, runs } from './schema.js';

/** Something about a run that can change after results were derived from it. */
export interface Source {
  /** Its own name, and then those of all that it is derived from in turn. */
  names: string[];
}

export function source(name: string, ...derivedFrom: Source[]): Source {
  return { names: [...new Set([name, ...derivedFrom.flatMap(({ names }) => names)])] };
}

/** Names one stored result, and carries the type of its value. */
export interface ResultKey<T> {
  kind: string;
  key: string;
  /** A change to any of these sources deletes the result. */
  sources: string[];
  value?: T;
}

/** Declares a kind of result that is stored once for each value of `Parts`. */
export function manyOf<T, Parts extends (string | number)[]>(
  kind: string,
  derivedFrom: Source | ((...parts: Parts) => Source) | null,
): (...parts: Parts) => ResultKey<T> {
  return (...parts) => ({
    kind,
    key: parts.join('/'),
    sources: (typeof derivedFrom === 'function' ? derivedFrom(...parts) : derivedFrom)?.names ?? [],
  });
}

/** Declares a kind of result of which there is one. */
export function oneOf<T>(kind: string, derivedFrom: Source | null): ResultKey<T> {
  return manyOf<T, []>(kind, derivedFrom)();
}

export const nameOf = ({ kind, key }: Pick<ResultKey<unknown>, 'kind' | 'key'>): string =>
  key ? `${kind}/${key}` : kind;

/** One run's finished work. Activities can run twice, and a retried run starts over; this makes both harmless. */
export class StoredResults {
  constructor(
    private readonly db: Database,
    private readonly runId: string,
    /** The run's revision when the work began. Under a later one, `once` stores nothing. */
    private readonly revision?: number,
  ) {}

  async get<T>({ kind, key }: ResultKey<T>): Promise<T | null> {
    const rows = await this.db
      .select({ value: results.value })
      .from(results)
      .where(this.where(eq(results.kind, kind), eq(results.key, key)));
    return (rows[0]?.value ?? null) as T | null;
  }

  async need<T>(key: ResultKey<T>): Promise<T> {
    const value = await this.get(key);
    if (value === null) throw new Error(`The run ${this.runId} has no result "${nameOf(key)}".`);
    return value;
  }

  /** The values of `keyOf(first)`, `keyOf(first + 1)` and so on, as far as they go. */
  async series<T>(keyOf: (n: number) => ResultKey<T>, first: number): Promise<T[]> {
    const values: T[] = [];
    for (;;) {
      const value = await this.get(keyOf(first + values.length));
      if (value === null) return values;
      values.push(value);
    }
  }

  /** How many results are of the same kind as this one. */
  countLike({ kind }: ResultKey<unknown>): Promise<number> {
    return this.db.$count(results, this.where(eq(results.kind, kind)));
  }

  /** The stored result, or that of `work`. Where two attempts race, both get the winner's. */
  async once<T>(key: ResultKey<T>, work: () => Promise<T>): Promise<T> {
    const stored = await this.get(key);
    if (stored !== null) return stored;
    const value = JSON.stringify(await work());
    const isCurrent = and(
      eq(runs.id, this.runId),
      this.revision === undefined ? undefined : eq(runs.revision, this.revision),
    );
    const sources = sql.param(key.sources, results.sources);
    const [written] = await this.db
      .insert(results)
      .select(sql`
        select ${runs.id}, ${key.kind}::text, ${key.key}::text, ${value}::text::json, ${sources}::text::text[]
        from ${runs} where ${isCurrent} for key share`)
      .onConflictDoNothing()
      .returning({ value: results.value });
    return written ? (written.value as T) : this.need(key);
  }

  async replace<T>(key: ResultKey<T>, value: T): Promise<void> {
    await this.db
      .insert(results)
      .values({ ...key, runId: this.runId, value })
      .onConflictDoUpdate({ target: [results.runId, results.kind, results.key], set: { value } });
  }

  /** Deletes all that is derived from these. Each row names its sources, so the caller need not know its kind. */
  async invalidate(...changed: Source[]): Promise<void> {
    const names = changed.map(({ names: [own] }) => own);
    if (names.length > 0) await this.db.delete(results).where(this.where(arrayOverlaps(results.sources, names)));
  }

  private where(...conditions: SQL[]): SQL | undefined {
    return and(eq(results.runId, this.runId), ...conditions);
  }
}
