import { inArray } from 'drizzle-orm';
import { chunks } from '../../core/util/arrays.js';
import type { Database } from '../../db/database.js';
import { poolEmbeddings } from '../../db/schema.js';

const KEYS_AT_ONCE = 5000;

export async function storedEmbeddings(db: Database, keys: string[]): Promise<Map<string, Float32Array>> {
  const found = new Map<string, Float32Array>();
  for (const some of chunks(keys, KEYS_AT_ONCE)) {
    for (const { key, vector } of await db.select().from(poolEmbeddings).where(inArray(poolEmbeddings.key, some))) {
      found.set(key, new Float32Array(Uint8Array.from(Buffer.from(vector, 'base64')).buffer));
    }
  }
  return found;
}

export async function storeEmbeddings(db: Database, keys: string[], vectors: Float32Array[]): Promise<void> {
  const rows = keys.map((key, i) => ({ key, vector: Buffer.from(vectors[i].slice().buffer).toString('base64') }));
  await db.insert(poolEmbeddings).values(rows).onConflictDoNothing();
}
