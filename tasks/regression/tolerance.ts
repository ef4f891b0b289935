import { z } from 'zod';
import type { RunConfig } from '../../core/config/schema.js';
import { UserError } from '../../core/util/errors.js';
import { quantity, spreadOf } from './values.js';

const SHARE = /^(?=.*[1-9])\d+(\.\d+)? ?%$/;

/** Keys of `data`. */
export const dataOptions = z.object({
  /** The largest error that passes: in the labels' unit, or as a share of the true value. */
  tolerance: z
    .union([
      z.number().positive(),
      z.string().refine((text) => SHARE.test(text), 'a number above 0 without a unit, or a share such as 10%'),
    ])
    .optional(),
});

export const settingsSchema = dataOptions.extend({
  /** The user gave no tolerance, and it was taken from the data. */
  isDefault: z.literal(true).optional(),
});

export type RegressionSettings = z.output<typeof settingsSchema>;
export type Tolerance = NonNullable<RegressionSettings['tolerance']>;

/** Until the default is known, this tells whether two ways of feeding a model give the same answers. */
export const PROVISIONAL: Tolerance = '1%';
const DEFAULT_DEVIATIONS = 0.25;

export function allowedError(tolerance: Tolerance, truth: number): number {
  return typeof tolerance === 'number' ? tolerance : (Number.parseFloat(tolerance) / 100) * Math.abs(truth);
}

/** 0 where the values do not vary. */
export function defaultTolerance(values: number[]): number {
  return Number((DEFAULT_DEVIATIONS * spreadOf(values)).toPrecision(2));
}

/** As in "within 29,000 of its label". */
export function describeTolerance(tolerance: Tolerance, unlabelled: boolean): string {
  const size = typeof tolerance === 'number' ? quantity(tolerance, 15) : tolerance;
  return `within ${size} of ${unlabelled ? 'its clean prediction' : 'its label'}`;
}

export function describeDefault(unlabelled: boolean): string {
  return (
    `That tolerance is a default: a quarter of the standard deviation of the search samples' ${unlabelled ? 'predictions' : 'labels'}. ` +
    'Set data.tolerance to the error that you accept.'
  );
}

export function checkConfig({ require: required, data, search }: RunConfig): void {
  if (required && dataOptions.parse(data).tolerance === undefined) {
    throw new UserError(
      '"require" asks for a verdict, and whether a regressor is right depends on the error that you accept. ' +
        "Set data.tolerance, in the labels' unit or as a share such as 10%.",
    );
  }
  if (search.select.includes('low-margin')) {
    throw new UserError('A regressor states no confidence. Take "low-margin" out of search.select.');
  }
}
