import { bootstrapMean, shareOf } from '../statistics/index.js';
import { percentWithInterval } from '../util/format.js';
import type { Measure } from './schema.js';

/** A figure of a task's or a domain's own. The result has the mean of the values over held-out samples, with an interval. */
export interface MeasureValues {
  name: string;
  /** A share is shown in percent. */
  unit: 'share' | 'number';
  /** One for each sample; null leaves it out of the mean. */
  values: (number | null)[];
}

/** The parts hold the same measures, for some of the samples each. */
export function joinMeasures(parts: MeasureValues[][]): MeasureValues[] {
  return (parts[0] ?? []).map((first, i) => ({ ...first, values: parts.flatMap((part) => part[i].values) }));
}

/** A measure that no sample has a value for is left out. `clusters` line up with the values. */
export function summariseMeasures(measures: MeasureValues[], seed: number, clusters?: number[]): Measure[] {
  return measures.flatMap(({ name, unit, values: given }) => {
    const values = given.filter((value): value is number => Number.isFinite(value));
    const own = clusters?.filter((_, i) => Number.isFinite(given[i]));
    // A bootstrap of all zeros would claim certainty.
    const isCount = unit === 'share' && values.every((value) => value === 0 || value === 1);
    const estimate = isCount ? shareOf(values, own) : bootstrapMean(values, seed, own);
    if (!estimate) return [];
    return [{ name, unit, value: estimate.value, low: estimate.low, high: estimate.high, samples: values.length }];
  });
}

export function measureWithInterval(measure: Measure): string {
  if (measure.unit === 'share') return percentWithInterval(measure);
  const [value, low, high] = [measure.value, measure.low, measure.high].map((each) => each.toFixed(3));
  return `${value} (${low} to ${high})`;
}
