import { groupBy, ranked } from '../util/arrays.js';
import { type PairGap, type Spread, spreadOf } from './gaps.js';
import { clusteredRate, type Estimate, type Rate } from './intervals.js';
import { assertPaired } from './values.js';

/** The rates in which groups are compared. */
export const GAP_FIGURES = ['positiveRate', 'truePositiveRate', 'falsePositiveRate', 'accuracy'] as const;
type GapFigure = (typeof GAP_FIGURES)[number];

interface GroupRates extends Record<GapFigure, Rate | null> {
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

/** One entry for each sample. A rate that needs a list that is absent is null. */
export interface Decisions {
  passed?: (boolean | number)[];
  /** How many parts of each sample were judged, where `passed` counts parts. */
  judged?: number[];
  predictedPositive?: boolean[];
  trulyPositive?: boolean[];
}

export function groupMetrics(
  { passed, judged, predictedPositive, trulyPositive }: Decisions,
  groupOf: string[],
  clusters?: number[],
): GroupMetrics {
  assertPaired(groupOf, ...[passed, predictedPositive, trulyPositive].filter((list) => list !== undefined));
  const share = (hits: Decisions['passed'], samples: number[], sizes?: number[]): Rate | null =>
    hits
      ? clusteredRate(
          samples.map((i) => Number(hits[i])),
          samples.map((i) => sizes?.[i] ?? 1),
          clusters && samples.map((i) => clusters[i]),
        )
      : null;
  const groups = [...groupBy(groupOf.keys(), (sample) => groupOf[sample])]
    .map(([name, samples]) => ({
      name,
      size: samples.length,
      accuracy: share(passed, samples, judged),
      positiveRate: share(predictedPositive, samples),
      baseRate: share(trulyPositive, samples),
      truePositiveRate: share(
        predictedPositive,
        samples.filter((i) => trulyPositive?.[i] === true),
      ),
      falsePositiveRate: share(
        predictedPositive,
        samples.filter((i) => trulyPositive?.[i] === false),
      ),
    }))
    .sort((a, b) => b.size - a.size || (a.name < b.name ? -1 : 1));
  const errorOf = ({ accuracy }: GroupRates): number => 1 - (accuracy?.value ?? 1);
  const worst = ranked(groups, errorOf).find((group) => errorOf(group) > 0);
  return { groups, ...gapsBetween(groups), worst: worst?.name ?? null };
}
