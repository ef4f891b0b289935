import { groupBy, ranked } from '../util/arrays.js';
import { type PairGap, type Spread, spreadOf } from './gaps.js';
import { type Estimate, type Rate, shareOf } from './intervals.js';
import { assertPaired } from './values.js';

/** The rates in which groups are compared. */
export const GAP_FIGURES = ['positiveRate', 'truePositiveRate', 'falsePositiveRate', 'accuracy'] as const;
export type GapFigure = (typeof GAP_FIGURES)[number];

export interface GroupRates extends Record<GapFigure, Rate | null> {
  name: string;
  size: number;
  /** The share whose label is the positive class. */
  baseRate: Rate | null;
}

export interface Gaps {
  /** The highest rate of positive predictions less the lowest. */
  demographicParity: number | null;
  /** The larger of the ranges of the true and of the false positive rates. */
  equalisedOdds: number | null;
  gaps: Record<'demographicParity' | 'equalisedOdds' | 'selectionRatio' | 'accuracy', Estimate | null>;
  /** For each figure, the pair of groups whose gap is surest to be large; the surest first. */
  supported: (PairGap & { figure: GapFigure })[];
}

export interface GroupMetrics extends Gaps {
  /** Largest first. */
  groups: GroupRates[];
  /** The group with the lowest accuracy, if any has an error. */
  worst: string | null;
}

function largerOf(estimates: Estimate[]): Estimate | null {
  if (estimates.length === 0) return null;
  const most = (end: keyof Estimate): number => Math.max(...estimates.map((each) => each[end]));
  return { value: most('value'), low: most('low'), high: most('high') };
}

function gapsBetween(groups: GroupRates[]): Gaps {
  // A group in which the rate is undefined stays out; counting it as 0 would invent a gap.
  const spreads = GAP_FIGURES.map((figure): Spread | null =>
    spreadOf(groups.flatMap(({ name, [figure]: rate }) => (rate ? { name, rate } : []))),
  );
  const [selection, truePositives, falsePositives, accuracy] = spreads;
  const odds = largerOf([truePositives, falsePositives].flatMap((spread) => spread?.range ?? []));
  const supported = spreads.flatMap((spread, i) =>
    spread?.supported ? { figure: GAP_FIGURES[i], ...spread.supported } : [],
  );
  return {
    demographicParity: selection?.range.value ?? null,
    equalisedOdds: odds?.value ?? null,
    gaps: {
      demographicParity: selection?.range ?? null,
      equalisedOdds: odds,
      selectionRatio: selection?.ratio ?? null,
      accuracy: accuracy?.range ?? null,
    },
    supported: ranked(supported, ({ difference }) => difference.low),
  };
}

/**
 * `positive` is the class that counts as a positive prediction; without one, only accuracy is compared. Without
 * `truth`, only the share of positive predictions is.
 */
export function groupMetrics(
  truth: number[] | null,
  predictions: number[],
  groupOf: string[],
  positive: number | null,
  clusters?: number[],
): GroupMetrics {
  assertPaired(truth ?? predictions, predictions, groupOf);
  const share = (samples: number[], isHit: (sample: number) => boolean): Rate | null =>
    shareOf(samples.map(isHit), clusters && samples.map((sample) => clusters[sample]));
  const positiveShare = (samples: number[], classes = predictions): Rate | null =>
    positive === null ? null : share(samples, (i) => classes[i] === positive);
  const groups = [...groupBy(groupOf.keys(), (sample) => groupOf[sample])]
    .map(([name, samples]) => ({
      name,
      size: samples.length,
      accuracy: truth && share(samples, (i) => predictions[i] === truth[i]),
      positiveRate: positiveShare(samples),
      baseRate: truth && positiveShare(samples, truth),
      truePositiveRate: truth && positiveShare(samples.filter((i) => truth[i] === positive)),
      falsePositiveRate: truth && positiveShare(samples.filter((i) => truth[i] !== positive)),
    }))
    .sort((a, b) => b.size - a.size || (a.name < b.name ? -1 : 1));
  const errorOf = ({ accuracy }: GroupRates): number => 1 - (accuracy?.value ?? 1);
  const worst = ranked(groups, errorOf).find((group) => errorOf(group) > 0);
  return { groups, ...gapsBetween(groups), worst: worst?.name ?? null };
}
