// A row of results is a model's on one source. Each pass of a harness has a row of its own, so that the passes count
// as their mean in whatever order they are added. Its key is the model, the pass and the commit, joined by U+001F.
import { type SQL, sql } from 'drizzle-orm';
import { poolResults } from '../../db/schema.js';
import type { Pass } from '../results/results.js';

const SEPARATOR = '\x1f';

export const modelOfRow: SQL<string> = sql`split_part(${poolResults.model}, chr(31), 1)`;

export function rowKey(model: string, pass?: Pass): string {
  return pass ? [model, pass.id, pass.commit ?? ''].join(SEPARATOR) : model;
}

export function partsOfKey(key: string): { model: string; isPass: boolean; commit?: string } {
  const [model, pass, commit] = key.split(SEPARATOR);
  return { model, isPass: pass !== undefined, commit: commit || undefined };
}
