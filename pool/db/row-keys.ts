// A row of results is a model's on one source. Each run of a harness has a row of its own, so that the runs count as
// their mean in whatever order they are added. Its key is the model, the run and the commit, joined by U+001F.
import { type SQL, sql } from 'drizzle-orm';
import type { HarnessRun } from '../results/results.js';
import { poolResults } from './schema.js';

const SEPARATOR = '\x1f';

export const modelOfRow: SQL<string> = sql`split_part(${poolResults.model}, chr(31), 1)`;

export function rowKey(model: string, harnessRun?: HarnessRun): string {
  return harnessRun ? [model, harnessRun.id, harnessRun.commit ?? ''].join(SEPARATOR) : model;
}

export function partsOfKey(key: string): { model: string; isHarnessRun: boolean; commit?: string } {
  const [model, harnessRun, commit] = key.split(SEPARATOR);
  return { model, isHarnessRun: harnessRun !== undefined, commit: commit || undefined };
}
