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

export const RESTORE = 'Restore it, or export the collection again.';

export interface OriginalRow {
  sample: unknown;
  label: number;
  source_index: number;
  prediction: number;
}

export interface ChangeRow extends OriginalRow {
  challenge: string;
  fidelity: number;
  clean_prediction: number;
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
  changed(rows: ChangeRow[], references: (() => Promise<unknown[]>) | null): Promise<void>;
  finish(): Promise<WrittenTable>;
}

/** Reads them back. A `place` is a position among the collection's originals. */
export interface SampleReader {
  clean(places: number[]): Promise<unknown[]>;
  changed(challenge: Collection['challenges'][number]): AsyncIterable<{ places: number[]; samples: unknown[] }>;
}
