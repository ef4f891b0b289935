import type { DataConfig } from '../core/config/schema.js';
import type { Signature } from '../core/samples/near-copies.js';

export interface SourceRecord<View> {
  /** From 0, unreadable records counted. */
  position: number;
  name: string;
  /** As the task's `truthsOf` reads it: a class, a number, or JSON. */
  label: string;
  /** The record's value in each column of `data.groups`. */
  groups?: Record<string, string>;
  /** A file that holds all that `load` reads. A draw from many such records need not look at the others' files. */
  file?: string;
  /**
   * Gives a reason where this one record cannot be read. The hash does not depend on the view. A `label` here
   * takes the other's place, for a truth that is costly to read.
   */
  load(view: View): Promise<{ bytes: Uint8Array; contentHash: string; label?: string } | { unreadable: string }>;
}

/** What data is read for. One file may hold both; the default is `test`. */
export type Role = 'test' | 'train';

/** A user's labelled samples, read as a stream. */
export interface Source<View> {
  classNames?: string[];
  /** The data's own number for each of those, where it is not their place. */
  classIds?: number[];
  /** Every distinct label, or every class that the labels may name. Empty for unlabelled data, whose records all have the label `''`. */
  labels: string[];
  /** Classes that have a place in the data and no sample, such as empty folders. */
  emptyClasses?: string[];
  records(): AsyncIterable<SourceRecord<View>>;
}

/** From the user's files to stored bytes, and from those to samples. */
export interface Reader<Sample = unknown, View = unknown> {
  /** `view` is for data in which only the model tells which columns are the labels. */
  open(path: string, data: DataConfig, role?: Role, view?: View): Promise<Source<View>>;
  /** Changes when the data at `path` does, or a setting that says how to read it. */
  fingerprint(path: string, data: DataConfig, role?: Role): Promise<string>;
  /** The part of a view that decides what a record loads as, if not all of it. Views that agree in it share one ingest. */
  ingestKey?(view: View): unknown;
  /** Whether the view shows that the data has no labels, where only the model could tell: it takes every column. */
  isUnlabelled?(view: View): boolean;
  decode(bytes: Uint8Array, view: View): Sample;
  /** A cheap summary by which near copies are found. Without it, only exact copies are. */
  signature?(sample: Sample): Signature;
}
