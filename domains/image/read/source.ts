import type { Charset } from '../../../files/charset.js';
import type { Image, ImageView } from '../image.js';
import type { Decoded } from './stored-pixels.js';

export interface SourceOptions {
  /** True demands labels and false ignores them. Otherwise data that shows no sign of any is unlabelled. */
  labelled?: boolean;
  /** Of a manifest and of a file of class names. */
  charset?: Charset;
  bitDepth?: number;
  /** IDX or `.npy` labels, where they are not found beside the images. */
  labelsFile?: string;
  /** A column of a manifest or a Parquet file, or an array of an `.npz`. */
  imageColumn?: string;
  labelColumn?: string;
  /** Further columns of a manifest or a Parquet file, whose values each record carries. */
  groups?: string[];
  /** Picks the arrays of an `.npz` that holds several splits; `test` by default. */
  role?: 'test' | 'train';
  /** Which of CIFAR-100's two labels to use; `fine` by default. */
  cifarLabels?: 'fine' | 'coarse';
}

export interface LoadedImage {
  image: Image;
  /** Hex SHA-256 of the upright, full-size pixels: the same for any view and any container. */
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
  /** Rejects with `UnreadableSample`. It stays valid after the iterator moves on, and several may run at once. */
  decode(): Decoded | Promise<Decoded>;
}

export interface SourceRecord extends Omit<StoredRecord, 'decode'> {
  /** As `decode`. */
  load(view: ImageView): Promise<LoadedImage>;
}

export interface ImageSource<Entry = SourceRecord> {
  /** For display, such as `CIFAR-10` or `class folders`. */
  format: string;
  /** Names that come with the data, in index order. */
  classNames?: string[];
  /** All distinct labels; none if the data is unlabelled. */
  labels: string[];
  /** Class folders with nothing in them. */
  emptyClasses?: string[];
  count?: number;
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
