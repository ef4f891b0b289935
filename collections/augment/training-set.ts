import type { DataConfig } from '../../core/config/schema.js';
import type { Geometry } from '../../core/samples/geometry.js';
import type { Target } from '../../core/samples/target.js';
import type { DataLabels } from '../../engine/prepare/opened-model.js';

/** The user's training data, and the folder to fill. */
export interface Destination {
  folder: string;
  paths: string[];
  data: DataConfig;
  dataLabels: DataLabels;
  target: Target;
}

/** An original or a changed copy. */
export interface Entry {
  /** Unique, and safe as the stem of a file's name. */
  id: string;
  /** Of the original: its file or folder, its place there, and its label as its reader gives it. */
  path: string;
  position: number;
  label: string;
  groups?: Record<string, string>;
  sample: unknown;
  geometry?: Geometry;
}

/** Writes samples in one of the formats that users keep them in. */
export interface TrainingSet {
  format: string;
  /** What a trainer or a config names, relative to the folder. */
  main: string;
  /** In which the samples are read and changed. */
  view: unknown;
  /** Returns the sample's file, where it has one of its own. */
  add(entry: Entry): Promise<string | undefined>;
  finish(): Promise<void>;
}
