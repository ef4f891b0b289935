import { and, eq, ne } from 'drizzle-orm';
import type { Hash } from '../../core/samples/target.js';
import type { Database } from '../../db/database.js';
import { compressions } from '../../db/schema.js';
import type { Compression, CompressionPart, CompressionRequest } from '../compression/index.js';

export interface CompressionJob extends CompressionRequest {
  /** The artifact with the `ScoreMatrix`, so that later changes to the pool do not reach a compression under way. */
  matrix: Hash;
  parts: number;
}

type Stored = { job: CompressionJob; result: Compression } & Record<`part/${number}`, CompressionPart>;

/** One compression's finished work. */
export class StoredCompression {
  constructor(
    private readonly db: Database,
    private readonly id: string,
  ) {}

  async get<K extends keyof Stored>(key: K): Promise<Stored[K] | null> {
    const [row] = await this.db
      .select()
      .from(compressions)
      .where(and(eq(compressions.id, this.id), eq(compressions.key, key)));
    return (row?.value ?? null) as Stored[K] | null;
  }

  async need<K extends keyof Stored>(key: K): Promise<Stored[K]> {
    const value = await this.get(key);
    if (value === null) throw new Error(`The compression ${this.id} has no ${key}.`);
    return value;
  }

  async put<K extends keyof Stored>(key: K, value: Stored[K]): Promise<void> {
    await this.db.insert(compressions).values({ id: this.id, key, value }).onConflictDoNothing();
  }

  /** With the job gone, nothing refers to the matrix, and `aeb gc` frees it. */
  async keepOnlyResult(): Promise<void> {
    await this.db.delete(compressions).where(and(eq(compressions.id, this.id), ne(compressions.key, 'result')));
  }
}
