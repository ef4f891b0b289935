import type { z } from 'zod';
import type { Charset } from '../../../files/charset.js';
import type { TruthOptions } from '../../../files/tables/truth-columns.js';
import type { TruthKind } from '../../../files/tables/truths.js';
import type { Image, ImageView } from '../image.js';
import type { dataOptions } from '../options.js';
import type { Decoded } from './stored-pixels.js';

export interface SourceOptions extends z.output<typeof dataOptions> {
  /** True demands labels and false ignores them. Otherwise data that shows no sign of any is unlabelled. */
  labelled?: boolean;
  /** Of a manifest and of a file of class names. */
  charset?: Charset;
  /** Further columns of a manifest or a Parquet file, whose values each record carries. */
  groups?: string[];
  /** Picks the arrays of an `.npz` that holds several splits; `test` by default. */
  role?: 'test' | 'train';
  /** Absent for one class a picture. */
  truths?: TruthKind;
  labelColumns?: TruthOptions['labelColumns'];
}

export interface LoadedImage {
  image: Image;
  /** Hex SHA-256 of the upright, full-size pixels, or of a large JPEG's bytes. It is the same for any view. */
  contentHash: string;
  original: { width: number; height: number };
}

/** A record as its reader finds it. */
export interface StoredRecord {
  /** From 0, in the source's stable order, unreadable records counted. */
  position: number;
  name: string;
  /** A class name, or an index in decimal. Empty where the record has none, which in labelled data is unreadable. */
  label: string;
  groups?: Record<string, string>;
  /** Where the picture is a file of its own. */
  file?: string;
  /** Rejects with `UnreadableSample`. It stays valid after the iterator moves on, and several may run at once. */
  decode(view?: ImageView): Decoded | Promise<Decoded>;
}

export interface SourceRecord extends Omit<StoredRecord, 'decode'> {
  /** As `decode`. */
  load(view: ImageView): Promise<LoadedImage>;
}

export interface ImageSource<Entry = SourceRecord> {
  /** Names that come with the data, in index order. */
  classNames?: string[];
  /** A file beside the data in which its format keeps them. */
  classNamesFile?: string;
  /** All distinct labels; none if the data is unlabelled. */
  labels: string[];
  /** Whether the records' labels are already numbers or sets of labels, as `SourceOptions.truths` asks. */
  hasTruths?: boolean;
  /** Class folders with nothing in them. */
  emptyClasses?: string[];
  /** Can be called again. Throws `UserError` on reaching damage that affects more than one record. */
  records(): AsyncIterable<Entry>;
}

export type StoredSource = ImageSource<StoredRecord>;

/** Data whose format is known, before any of it is read. */
export interface SourceReader {
  open(): Promise<StoredSource>;
  /** Every file that the source reads, but for a file of class names. */
  files(): AsyncIterable<string> | Iterable<string>;
}
