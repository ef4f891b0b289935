import { range, ranked, tally } from '../util/arrays.js';

/** One column of some rows. A number is a quantity, a text a category, and null a missing number. */
export interface Feature {
  name: string;
  values: (number | string | null)[];
}

/** A column as levels: a quantity's bins in order, or a category's commonest values. -1 is none of them. */
export interface Levels {
  name: string;
  isOrdered: boolean;
  /** A bin's lowest value, or a category's name. */
  starts: (number | string)[];
  ofRow: Int16Array;
}

/** The rows whose level in a column lies from one to another. */
export interface Condition {
  column: number;
  from: number;
  to: number;
}

/** All its conditions hold. No column has two. */
export type Rule = Condition[];

const BINS = 24;
const MOST_CATEGORIES = 60;

/** The levels are fitted on the first `fitted` rows alone. */
export function levelsOf({ name, values }: Feature, fitted: number): Levels {
  const seen = values.slice(0, fitted).filter((value) => value !== null);
  const isOrdered = seen.every((value) => typeof value === 'number');
  if (!isOrdered) {
    const starts = ranked([...tally(seen)], ([, times]) => times)
      .slice(0, MOST_CATEGORIES)
      .map(([value]) => value);
    return { name, isOrdered, starts, ofRow: Int16Array.from(values, (value) => starts.indexOf(value ?? '')) };
  }
  const sorted = seen.map(Number).sort((a, b) => a - b);
  const distinct = [...new Set(sorted)];
  const quantiles = (all: number[]): number[] => range(BINS).map((bin) => all[Math.floor((bin * all.length) / BINS)]);
  // Where most rows share one value, as a 0, the quantiles of the rows alone would lump all the others together.
  const cuts = distinct.length <= BINS ? distinct : [...quantiles(sorted), ...quantiles(distinct)];
  const starts = [...new Set(cuts.map((cut) => Number(cut.toPrecision(4))))].sort((a, b) => a - b);
  const binOf = (value: Feature['values'][number]): number =>
    typeof value === 'number'
      ? Math.max(
          0,
          starts.findLastIndex((start) => start <= value),
        )
      : -1;
  return { name, isOrdered, starts, ofRow: Int16Array.from(values, binOf) };
}

export function rowsUnder(rule: Rule, columns: Levels[], rows: number[]): number[] {
  return rule.reduce((left, { column, from, to }) => {
    const { ofRow } = columns[column];
    return left.filter((row) => ofRow[row] >= from && ofRow[row] <= to);
  }, rows);
}

export function describeRule(rule: Rule, columns: Levels[]): string {
  const clauses = rule.map(({ column, from, to }) => {
    const { name, isOrdered, starts } = columns[column];
    if (!isOrdered) return `${name} = ${starts[from]}`;
    const [least, bound] = [from > 0 ? starts[from] : undefined, starts[to + 1]];
    if (bound === undefined) return least === undefined ? `${name} is given` : `${name} ≥ ${least}`;
    return least === undefined ? `${name} < ${bound}` : `${least} ≤ ${name} < ${bound}`;
  });
  return clauses.join(' and ');
}
