import { and, eq, ne } from 'drizzle-orm';
import type { Hash } from '../../core/samples/target.js';
import type { Database } from '../../db/database.js';
import { manyOf, nameOf, oneOf, type ResultKey } from '../../db/results.js';
import type { Compression, CompressionPart, CompressionRequest } from '../compression/index.js';
import { compressions } from './schema.js';

export interface CompressionJob extends CompressionRequest {
  /** The artifact with the `ScoreMatrix`, so that later changes to the pool do not reach a compression under way. */
  matrix: Hash;
  parts: number;
}

export const compressionKinds = {
  job: oneOf<CompressionJob>('job', null),
  part: manyOf<CompressionPart, [part: number]>('part', null),
  result: oneOf<Compression>('result', null),
};

/** One compression's finished work. */
export class StoredCompression {
  constructor(
    private readonly db: Database,
    private readonly id: string,
  ) {}

  async get<T>(key: ResultKey<T>): Promise<T | null> {
    const [row] = await this.db
      .select()
      .from(compressions)
      .where(and(eq(compressions.id, this.id), eq(compressions.key, nameOf(key))));
    return (row?.value ?? null) as T | null;
  }

  async need<T>(key: ResultKey<T>): Promise<T> {
    const value = await this.get(key);
    if (value === null) throw new Error(`The compression ${this.id} has no ${nameOf(key)}.`);
    return value;
  }

  async put<T>(key: ResultKey<T>, value: T): Promise<void> {
    await this.db
      .insert(compressions)
      .values({ id: this.id, key: nameOf(key), value })
      .onConflictDoNothing();
  }

  /** With the job gone, nothing refers to the matrix, and `aeb gc` frees it. */
  async keepOnlyResult(): Promise<void> {
    await this.db
      .delete(compressions)
      .where(and(eq(compressions.id, this.id), ne(compressions.key, nameOf(compressionKinds.result))));
  }
}
