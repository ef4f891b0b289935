import type { z } from 'zod';
import type { maskOptions } from '../../../../tasks/segmentation/settings.js';
import type { SourceOptions } from '../source.js';

export type MaskOptions = SourceOptions & z.output<typeof maskOptions>;

export interface Pair {
  name: string;
  file: string;
  /** Absent where none is found. */
  mask?: string;
  groups?: Record<string, string>;
}

/** Segmentation data in any form, before a picture is decoded. */
export interface PairSet {
  pairs: Pair[];
  /** The folder or the manifest that has the masks. Absent for unlabelled data. */
  masksIn?: string;
  /** The file that lists the pictures. */
  list?: string;
  /** The folders in which a file of class names may lie, the nearest first. */
  nearby: string[];
}
