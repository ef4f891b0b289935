import { groupBy } from '../collections.js';
import { type Rate, rate } from './intervals.js';
import { assertPaired } from './values.js';

export interface GroupRates {
  name: string;
  size: number;
  accuracy: Rate | null;
  positiveRate: Rate | null;
  truePositiveRate: Rate | null;
  falsePositiveRate: Rate | null;
}

export interface GroupMetrics {
  /** Largest first. */
  groups: GroupRates[];
  /** The highest rate of positive predictions less the lowest. */
  demographicParity: number | null;
  /** The larger of the ranges of the true and of the false positive rates. */
  equalisedOdds: number | null;
  /** The group with the lowest accuracy. */
  worst: string | null;
}

type RateName = Exclude<keyof GroupRates, 'name' | 'size'>;

/** A group in which the rate is undefined stays out; counting it as 0 would invent a gap. */
function rangeOf(groups: GroupRates[], name: RateName): number | null {
  const values = groups.flatMap((group) => group[name]?.value ?? []);
  return values.length < 2 ? null : Math.max(...values) - Math.min(...values);
}

/** `positive` is the class that counts as a positive prediction; without one, only accuracy is compared. */
export function groupMetrics(
  truth: number[],
  predictions: number[],
  groupOf: string[],
  positive: number | null,
): GroupMetrics {
  assertPaired(truth, predictions, groupOf);
  const members = groupBy(groupOf.keys(), (sample) => groupOf[sample]);
  const positiveShare = (samples: number[]): Rate | null =>
    positive === null ? null : rate(samples.filter((i) => predictions[i] === positive).length, samples.length);
  const groups = [...members]
    .map(([name, samples]) => ({
      name,
      size: samples.length,
      accuracy: rate(samples.filter((i) => predictions[i] === truth[i]).length, samples.length),
      positiveRate: positiveShare(samples),
      truePositiveRate: positiveShare(samples.filter((i) => truth[i] === positive)),
      falsePositiveRate: positiveShare(samples.filter((i) => truth[i] !== positive)),
    }))
    .sort((a, b) => b.size - a.size || (a.name < b.name ? -1 : 1));
  const odds = (['truePositiveRate', 'falsePositiveRate'] as const).flatMap((name) => rangeOf(groups, name) ?? []);
  const accuracyOf = ({ accuracy }: GroupRates): number => accuracy?.value ?? 1;
  return {
    groups,
    demographicParity: rangeOf(groups, 'positiveRate'),
    equalisedOdds: odds.length > 0 ? Math.max(...odds) : null,
    worst: groups.toSorted((a, b) => accuracyOf(a) - accuracyOf(b)).at(0)?.name ?? null,
  };
}
