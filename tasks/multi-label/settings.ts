import { z } from 'zod';
import { suggest } from '../../core/config/check.js';
import { LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { quote } from '../../files/wording.js';
import { finder, nameOrNumber } from '../class-names.js';

export const DEFAULT_THRESHOLD = 0.5;

const share = z.number().gt(0).lt(1);
const column = z.union([z.string().min(1), z.number().int()]);

/** Keys of a model. */
export const modelOptions = z.object({
  /** The least probability at which a label is given: for all, for each output in order, or by label. */
  threshold: z.union([share, z.array(share).min(1), z.record(z.string(), share)]).default(DEFAULT_THRESHOLD),
});

/** Keys of `data`. */
export const dataOptions = z.object({
  /** A column of 0s and 1s for each label. */
  labelColumns: z.array(column).min(1).max(LIMITS.featureColumns).optional(),
});

export const settingsSchema = modelOptions.extend({
  /** How many labels the model has, once that is known. */
  outputs: z.number().int().min(1).optional(),
  /** The model's labels that the data says nothing of. They are neither right nor wrong. */
  unjudged: z.array(z.number().int().min(0)).optional(),
});

export type MultiLabelSettings = z.output<typeof settingsSchema>;
type Threshold = MultiLabelSettings['threshold'];

/** A map names no place, so the default stands in for it until `thresholdsFor` has made it a list. */
export function thresholdAt(threshold: Threshold, label: number): number {
  if (typeof threshold === 'number') return threshold;
  return Array.isArray(threshold) ? threshold[label] : DEFAULT_THRESHOLD;
}

/** One number, or one for each output. A map may use the model's names or the data's. */
export function thresholdsFor(threshold: Threshold, classNames: string[], outputOf: [string, number][]): Threshold {
  if (typeof threshold === 'number') return threshold;
  if (Array.isArray(threshold)) {
    if (threshold.length === classNames.length) return threshold;
    throw new UserError(
      `"threshold" has ${threshold.length} numbers for a model with ${classNames.length} labels. Give one for each, in the order of its outputs.`,
    );
  }
  const known = [...classNames.map((name, output) => [name, output] as const), ...outputOf];
  const names = known.map(([name]) => name);
  const find = finder(names);
  const thresholds = classNames.map(() => DEFAULT_THRESHOLD);
  for (const [name, value] of Object.entries(threshold)) {
    const [place] = find(name);
    if (place === undefined) {
      throw new UserError(`"threshold" names ${quote(name)}, which is no label. ${suggest(name, [...new Set(names)])}`);
    }
    thresholds[known[place][1]] = value;
  }
  return thresholds;
}

/** A label keeps its threshold in a model with another order. */
export function carryOver(
  { threshold }: MultiLabelSettings,
  { classNames }: { classNames: string[] },
): MultiLabelSettings {
  if (!Array.isArray(threshold)) return { threshold };
  const pairs = threshold.map((value, label) => [nameOrNumber(label, classNames), value] as const);
  const areNamed =
    new Set(pairs.map(([name]) => name).filter((name) => typeof name === 'string')).size === pairs.length;
  return { threshold: areNamed ? Object.fromEntries(pairs) : threshold };
}

export function describeThreshold(threshold: Threshold): string {
  return typeof threshold === 'number' ? `a threshold of ${threshold}` : "each label's threshold";
}
