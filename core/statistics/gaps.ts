import { ranked } from '../util/arrays.js';
import { Z_95 } from './algebra.js';
import { type Estimate, type Rate, wilson } from './intervals.js';

export interface GroupRate {
  name: string;
  rate: Rate;
}

/** Two groups, and the higher one's rate less the lower one's. */
export interface PairGap {
  lower: GroupRate;
  higher: GroupRate;
  difference: Estimate;
}

export interface Spread {
  /** The highest rate less the lowest. */
  range: Estimate;
  /** The lowest rate over the highest; null where all are 0. */
  ratio: Estimate | null;
  /** The pair whose difference is surest to be large; null where chance could explain every pair. */
  supported: PairGap | null;
}

/** The ends of the range's interval come from the groups at the extremes, so only so many of each are paired. */
const EXTREMES = 12;

/** The normal quantile at which so many intervals all hold 95% of the time (Bonferroni; Abramowitz and Stegun 26.2.23). */
function jointZ(intervals: number): number {
  if (intervals === 1) return Z_95;
  const t = Math.sqrt(-2 * Math.log(0.025 / intervals));
  return t - (2.515517 + 0.802853 * t + 0.010328 * t * t) / (1 + 1.432788 * t + 0.189269 * t * t + 0.001308 * t ** 3);
}

/** `a` less `b`, of separate samples, with Newcombe's interval (1998). `growth` gives that of so many times the samples. */
export function differenceOf(a: Estimate, b: Estimate, growth = 1): Estimate {
  const value = a.value - b.value;
  const reach = (x: number, y: number): number => Math.hypot(x, y) / Math.sqrt(growth);
  return {
    value,
    low: value - reach(a.value - a.low, b.high - b.value),
    high: value + reach(a.high - a.value, b.value - b.low),
  };
}

/** The same construction on the logarithms. A share of 0 has none, so there the two intervals' ends are divided. */
function ratioOf(a: Estimate, b: Estimate): Omit<Estimate, 'value'> {
  if (a.value === 0 || b.value === 0) return { low: a.low / b.high, high: a.high / b.low };
  const logOf = ({ value, low, high }: Estimate): Estimate => ({
    value: Math.log(value),
    low: Math.log(low),
    high: Math.log(high),
  });
  const { low, high } = differenceOf(logOf(a), logOf(b));
  return { low: Math.exp(low), high: Math.exp(high) };
}

/**
 * How far apart groups' rates lie; null for fewer than two. The intervals hold for all pairs at once, since the pair
 * that lies furthest apart was picked for that.
 */
export function spreadOf(groups: GroupRate[]): Spread | null {
  if (groups.length < 2) return null;
  const z = jointZ((groups.length * (groups.length - 1)) / 2);
  const wide = groups.map((group) => ({
    group,
    ...wilson(group.rate.value, group.rate.effective ?? group.rate.total, z),
  }));
  const extremes = (sign: 1 | -1): typeof wide => [
    ...new Set(
      (['low', 'value', 'high'] as const).flatMap((end) => ranked(wide, (each) => sign * each[end]).slice(0, EXTREMES)),
    ),
  ];
  const lows = extremes(-1);
  const pairs = extremes(1).flatMap((higher) =>
    lows
      .filter((lower) => lower !== higher)
      .map((lower) => ({
        lower: lower.group,
        higher: higher.group,
        difference: differenceOf(higher, lower),
        ratio: ratioOf(lower, higher),
      })),
  );
  const most = (end: keyof Estimate): number => Math.max(0, ...pairs.map(({ difference }) => difference[end]));
  const least = (end: 'low' | 'high'): number => Math.min(1, ...pairs.map(({ ratio }) => ratio[end]));
  const [[{ value: highest }], [{ value: lowest }]] = [1, -1].map((sign) => ranked(wide, ({ value }) => sign * value));
  const [{ lower, higher, difference }] = ranked(pairs, (pair) => pair.difference.low);
  return {
    range: { value: highest - lowest, low: most('low'), high: most('high') },
    ratio: highest > 0 ? { value: lowest / highest, low: least('low'), high: least('high') } : null,
    supported: difference.low > 0 ? { lower, higher, difference } : null,
  };
}
