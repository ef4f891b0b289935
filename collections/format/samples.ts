import { taskOf } from '../../tasks/index.js';
import type { Collection } from './manifest.js';

/** What an export says of each changed sample, in the order of its columns. */
export const CHANGE_COLUMNS = [
  'label',
  'challenge',
  'source_index',
  'fidelity',
  'clean_prediction',
  'prediction',
] as const;

/** A prediction that is no class does not show whether it has flipped, so such a task's rows say it. */
const COUNT_COLUMNS = ['flips', 'can_flip'] as const;

export type ChangeColumn = (typeof CHANGE_COLUMNS | typeof COUNT_COLUMNS)[number];

export function changeColumnsOf({ domain, task }: Pick<Collection, 'domain' | 'task'>): readonly ChangeColumn[] {
  return taskOf({ domain, task }).classes ? CHANGE_COLUMNS : [...CHANGE_COLUMNS, ...COUNT_COLUMNS];
}

export const RESTORE = 'Restore it, or export the collection again.';

/** A class or a value, and for any other truth or prediction a few words. */
export type Cell = number | string | null;

export interface OriginalRow {
  sample: unknown;
  label: Cell;
  source_index: number;
  prediction: Cell;
}

export interface ChangeRow extends OriginalRow {
  challenge: string;
  fidelity: number;
  clean_prediction: Cell;
  flips: number;
  can_flip: number;
}

/** The table of the changed samples, for the Croissant description. */
export interface WrittenTable {
  name: string;
  mediaType: string;
  sha256: string;
  /** The columns besides the usual ones. */
  fields: [column: string, dataType: string, description: string][];
  fileSet?: { encodingFormat: string; includes: string };
}

/** Saves samples, a few at a time, in the way that their domain's format calls for. */
export interface SampleWriter {
  /** Returns each one's file, where it has one of its own. */
  originals(rows: OriginalRow[]): Promise<(string | undefined)[]>;
  /** `references` makes the samples that fidelity was measured against, where those are not the originals. */
  changed(rows: ChangeRow[], references: (() => Promise<unknown[]>) | null): Promise<(string | undefined)[]>;
  finish(): Promise<WrittenTable>;
}

/** Reads them back. A `place` is a position among the collection's originals. */
export interface SampleReader {
  clean(places: number[]): Promise<unknown[]>;
  changed(challenge: Collection['challenges'][number]): AsyncIterable<{ places: number[]; samples: unknown[] }>;
}
