import type { ModelConfig } from '../core/config/schema.js';
import type { Row } from '../core/samples/scores.js';
import type { Feeds, ModelSignature } from '../core/samples/target.js';
import type { CodeSettings } from './registered-code.js';

/** 8-bit RGB pixels, row by row. Each picture has its own size. */
export interface Picture {
  width: number;
  height: number;
  data: Uint8Array;
}

/** Null is a missing value. A `whole` column has none, and no fraction. */
export type Column =
  | { name: string; type: 'text'; cells: (string | null)[] }
  | { name: string; type: 'number' | 'whole'; cells: (number | null)[] };

export type DecodedBatch =
  | { pictures: Picture[] }
  /** Each is one text, or the two of a pair. */
  | { texts: string[][] }
  | { columns: Column[] };

/** Anything that answers a batch. A domain feeds it by its signature, unless it has `answer`. */
export interface Model {
  name: string;
  /** Holds the model's stored files, its companion files among them. */
  folder: string;
  signature: ModelSignature;
  /** Whatever decides its answers beside its files, for a result's `versions`. */
  versions: Record<string, string>;
  /** For the user, where it does not run as they asked. */
  warning?: string;
  /** Whether the trainer can read its main file. */
  isTrainable: boolean;
  /** These three are known only where its graph can be read. This is what computes each output, such as `Softmax`. */
  lastOperators?: Map<string, string>;
  /** An output in which it gives its class itself. */
  ownLabel?: { output: string } | null;
  /** The texts that it holds, if it takes any, such as the categories that it has learned. */
  knownTexts?: Set<string>;
  /** Those that show only once it is loaded. */
  classNames?: string[];
  /** One row of `output` for each entry of the feeds' first dimension, however many those are. */
  rows(feeds: Feeds, output: string): Promise<Row[]>;
  /** One plain call with any shapes. Gives the named outputs, or all. */
  run(feeds: Feeds, outputs?: string[]): Promise<Feeds>;
  /**
   * In place of those two, for a model that does its own preprocessing; `decodedModel` makes one. It gives each sample's
   * outputs, with a first dimension of 1. Boxes are in the pixels of the picture that was passed; a mask may have any size.
   */
  answer?(batch: DecodedBatch): Promise<Feeds[]>;
}

export interface LoadedModel extends Model {
  close(): Promise<void>;
  /** Whether its process has ended, so that it has to be loaded again. */
  hasEnded?(): boolean;
}

/** A model as the user's machine has it, before it is stored. */
export interface FoundModel {
  /** As in a `StoredModel`. */
  kind?: string;
  /** For a model that the config gives no name. */
  name: string;
  /** The name of the file whose hash stands for the model. One without a file makes up a small one, such as its address. */
  main: string;
  /** The path or the content of each file to store. */
  files: Record<string, string | Uint8Array>;
  /** Where its files are, if it has any. */
  folder?: string;
  metadata?: Record<string, string>;
  /** Those that the model itself holds. */
  classNames?: string[];
}

export interface FindOptions {
  /** The names of files that come along where they lie beside the model. */
  companions?: string[];
  /** Takes the lines about a download. */
  log?: (line: string) => void;
  /** Use a copy that was downloaded earlier without asking for a newer one. */
  preferCached?: boolean;
  /** It serves the search, and is not under test. */
  isAuxiliary?: boolean;
  /** These two only for a model under test. What `load` needs of them goes into the model's files. */
  config?: ModelConfig;
  domain?: string;
}

/** One way in which a model can be given. A `source` is what a config has as a model's `path`. */
export interface ModelKind {
  /** The source in full, where `given` is an address of this kind and no path from `folder`. */
  addressOf(given: string, folder: string): string | undefined;
  matches(source: string): boolean;
  /** It runs where the user's files are, and refuses a model that could not be loaded. */
  find(source: string, options: FindOptions): Promise<FoundModel>;
  /** It runs in a compute process. `path` is that of the stored main file, with the others beside it. */
  load(path: string, name: string, provider?: string, code?: CodeSettings, threads?: number): Promise<LoadedModel>;
}
