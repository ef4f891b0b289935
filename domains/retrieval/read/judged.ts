import type { Entry } from './entries.js';

/** A query as the files give it, before it is known to be of use. */
export interface JudgedQuery extends Entry {
  /** In the first stage's order. */
  candidates: (Entry & { grade: number })[];
  /** Of all its judged documents. */
  grades: number[];
  groups?: Record<string, string>;
  /** Why it cannot be used, if the files already show that. */
  problem?: string;
}
