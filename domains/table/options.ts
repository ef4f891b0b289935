import { z } from 'zod';
import { type DataConfig, listOf } from '../../core/config/schema.js';
import { dataOptions as labelOptions } from '../../tasks/multi-label/settings.js';

/** A name, or a place counted from 1. */
const column = z.union([z.string().min(1), z.number().int().min(1)]);
export type ColumnName = z.output<typeof column>;

export const modelOptions = z.object({
  /** What each of the model's input values is, in order: a column, or `column=value` for a one-hot value. */
  features: z.array(column).min(1).optional(),
  /** The model takes numbers less their mean and over their standard deviation. */
  standardise: z.boolean().default(false),
  /** What stands for a missing value in the model's input. */
  missingAs: z.union([z.number(), z.string()]).optional(),
});

export const dataOptions = z.object({
  encoding: z.string().optional(),
  header: z.boolean().optional(),
  /** The names of a file that has none. */
  columns: z.array(z.string().min(1)).optional(),
  labelColumn: column.optional(),
  ignore: listOf(column).default([]),
  immutable: listOf(column).default([]),
  /** Numbers that are codes. */
  categorical: listOf(column).default([]),
  oneHot: z.array(z.array(column).min(2)).default([]),
  /** By column, as `{ height: cm }`. */
  units: z.record(z.string(), z.string()).optional(),
  /** Such as `years employed <= age`. */
  rules: listOf(z.string()).default([]),
});

export const searchOptions = z.object({
  maxColumns: z.number().int().min(1).max(100).default(3),
  /** In standard deviations of the column. */
  maxMove: z.number().positive().max(1000).default(0.5),
  /** Whether a changed row has to be like real ones. */
  nearRealRows: z.boolean().default(true),
  /** Whether the run ends by ranking the columns, and looking for weak slices and the smallest flips. */
  diagnose: z.boolean().default(true),
});

/** The fragility loss's ridge penalty is this over the number of training rows, as for a fixed prior on the weights. */
export const RIDGE_ROWS = 5;

export const hardenOptions = z.object({ ridge: z.number().min(0).max(1).optional() });

export type ReadOptions = z.output<typeof dataOptions> &
  z.output<typeof labelOptions> &
  Pick<DataConfig, 'labelled' | 'cluster'>;

export function readOptions(data: DataConfig): ReadOptions {
  return { ...dataOptions.parse(data), ...labelOptions.parse(data), labelled: data.labelled, cluster: data.cluster };
}
