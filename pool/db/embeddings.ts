import { inArray } from 'drizzle-orm';
import { chunks } from '../../core/util/arrays.js';
import type { Database } from '../../db/database.js';
import { poolEmbeddings } from './schema.js';

const KEYS_AT_ONCE = 5000;

/** Embeddings by key, kept between queries. */
export interface EmbeddingCache {
  find(keys: string[]): Promise<Map<string, Float32Array>>;
  keep(entries: [key: string, vector: Float32Array][]): Promise<void>;
}

export function embeddingCache(db: Database): EmbeddingCache {
  return {
    async find(keys) {
      const found = new Map<string, Float32Array>();
      for (const some of chunks(keys, KEYS_AT_ONCE)) {
        for (const { key, vector } of await db.select().from(poolEmbeddings).where(inArray(poolEmbeddings.key, some))) {
          found.set(key, new Float32Array(Uint8Array.from(Buffer.from(vector, 'base64')).buffer));
        }
      }
      return found;
    },
    async keep(entries) {
      const rows = entries.map(([key, own]) => ({ key, vector: Buffer.from(own.slice().buffer).toString('base64') }));
      await db.insert(poolEmbeddings).values(rows).onConflictDoNothing();
    },
  };
}
