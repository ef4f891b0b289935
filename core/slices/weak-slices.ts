// Rules are evolved on the search split. Held-out rows only confirm and measure them.
import type { RowSlice } from '../result/diagnosis.js';
import { clusterTotals, mean, shareOf } from '../statistics/index.js';
import { groupBy, range, sum } from '../util/arrays.js';
import { hashOf } from '../util/hash.js';
import { Random } from '../util/random.js';
import { evolveRule, relativesOf } from './evolve.js';
import { describeRule, type Levels, type Rule, rowsUnder } from './rules.js';

/** The rows of both splits. Those of the search split come first. */
export interface SliceData {
  columns: Levels[];
  searchRows: number;
  /** Each row's clean confidence, and its class as the model predicts it; one class where the task has none. */
  confidences: number[];
  predicted: number[];
  clusters?: number[];
  seed: number;
}

/** Whether each row fails; null where it was not measured, or cannot. */
export type Failures = (boolean | null)[];

const CONFIDENCE_BINS = 12;
/** A stratum's rate is drawn towards a wider one as if it had so many typical rows more. */
const PRIOR_ROWS = 4;
/** A slice has to fail this much more often than it should, and beyond noise by half of that. */
const LEAST_EXCESS = 0.1;
const LEAST_ROWS = { count: 15, share: 0.005 };
const FITS = 3;
const RULES_PER_KIND = 2;
const MOST_CLASSES = 3;
/** One-sided, 2.5% over the eight rules that may be tried for errors, and about as much for flips. */
const Z_CONFIRMED = 2.75;
const SHIFTED_SHARE = 0.05;

function splitsOf({ searchRows }: SliceData, failures: Failures): [search: number[], heldOut: number[]] {
  const rows = range(failures.length).filter((row) => failures[row] !== null);
  return [rows.filter((row) => row < searchRows), rows.filter((row) => row >= searchRows)];
}

/** How often each row should fail, as learnt from these rows of the search split, or from the `trusted` among them. */
type Yardstick = (rows: number[], trusted?: number[]) => number[];

/** As often as the rows of its class that are about as confident. */
function byConfidence({ confidences }: SliceData, failures: Failures, classes?: number[]): Yardstick {
  return (rows, trusted = rows) => {
    const sorted = rows.map((row) => confidences[row]).sort((a, b) => a - b);
    const cuts = range(CONFIDENCE_BINS - 1, 1).map(
      (bin) => sorted[Math.floor((bin * sorted.length) / CONFIDENCE_BINS)],
    );
    const strata = failures.map(
      (_, row) => CONFIDENCE_BINS * (classes?.[row] ?? 0) + cuts.findLastIndex((cut) => cut < confidences[row]),
    );
    const rateOf = (some: number[], prior: number): number =>
      (some.filter((row) => failures[row]).length + PRIOR_ROWS * prior) / (some.length + PRIOR_ROWS);
    const overall = rateOf(rows, 0);
    const trustedOf = groupBy(trusted, (row) => strata[row]);
    // Where a slice is all the rows of some confidence, they are their own measure, and it is not weak.
    const rates = new Map(
      [...groupBy(rows, (row) => strata[row])].map(([key, own]) => [
        key,
        rateOf(trustedOf.get(key) ?? [], rateOf(own, overall)),
      ]),
    );
    return strata.map((stratum) => rates.get(stratum) ?? overall);
  };
}

function measured(data: SliceData, failures: Failures, rule: Rule, expected: number[]): RowSlice | null {
  const [, rows] = splitsOf(data, failures);
  const members = rowsUnder(rule, data.columns, rows);
  const isMember = new Set(members);
  const rateAmong = (some: number[], is: (row: number) => boolean | null): RowSlice['share'] | null =>
    shareOf(
      some.map((row) => Boolean(is(row))),
      data.clusters && some.map((row) => data.clusters?.[row] ?? row),
    );
  const others = rows.filter((row) => !isMember.has(row));
  const [inside, outside] = [members, others].map((some) => rateAmong(some, (row) => failures[row]));
  const share = rateAmong(rows, (row) => isMember.has(row));
  if (!inside || !outside || !share) return null;
  const description = describeRule(rule, data.columns);
  const columns = rule.map(({ column }) => data.columns[column].name);
  return { description, columns, share, inside, outside, expected: mean(members.map((row) => expected[row])) ?? 0 };
}

/** Whether the mean of these values is at least the least excess, and above half of it beyond noise. */
function isConfirmed(excess: number[], clusters?: number[]): boolean {
  const [totals] = clusterTotals([excess.map((value) => value - LEAST_EXCESS / 2)], clusters);
  const spread = Math.sqrt(sum(Array.from(totals, (total) => total ** 2)));
  return (mean(excess) ?? 0) >= LEAST_EXCESS && sum(totals) > Z_CONFIRMED * spread;
}

/** A rule, and how often each row should fail as the rows outside it tell. */
interface Candidate {
  rule: Rule;
  expected: number[];
}

interface Found {
  slice: RowSlice;
  members: number[];
}

/** The rule with the most failures past their due, and what is due as the other rows tell it. */
function bestRule(
  data: SliceData,
  failures: Failures,
  yardstick: Yardstick,
  rows: number[],
  random: Random,
): Candidate | null {
  const { columns } = data;
  const leastRows = Math.max(LEAST_ROWS.count, LEAST_ROWS.share * rows.length);
  let best: Candidate | null = null;
  // A slice's own failures raise what is expected of rows like its own, which hides part of it.
  for (let [fit, expected] = [0, yardstick(rows)]; fit < FITS; fit++) {
    const values = failures.map((failed, row) => Number(failed) - expected[row] - LEAST_EXCESS);
    const rule = evolveRule({ columns, rows, values, leastRows }, random);
    if (!rule || hashOf(rule) === hashOf(best?.rule ?? null)) break;
    expected = yardstick(rows, without(rule, columns, rows));
    best = { rule, expected };
  }
  return best && widened(best, data, failures, yardstick, { rows, leastRows });
}

/**
 * A model is unsure in part of a weak slice, so the rows that fail past their due are often only the rest of it.
 * This takes the related rule with the most failures of any kind that is still weak and keeps half of those rows.
 */
function widened(
  core: Candidate,
  { columns }: SliceData,
  failures: Failures,
  yardstick: Yardstick,
  { rows, leastRows }: { rows: number[]; leastRows: number },
): Candidate {
  const overall = mean(rows.map((row) => Number(failures[row]))) ?? 0;
  const values = failures.map((failed) => Number(failed) - overall);
  const coreRows = rowsUnder(core.rule, columns, rows);
  for (const rule of relativesOf(core.rule, { columns, rows, values, leastRows })) {
    if (2 * rowsUnder(rule, columns, coreRows).length < coreRows.length) continue;
    const expected = yardstick(rows, without(rule, columns, rows));
    const excess = rowsUnder(rule, columns, rows).map((row) => Number(failures[row]) - expected[row]);
    if (isConfirmed(excess)) return { rule, expected };
  }
  return core;
}

function without(rule: Rule, columns: Levels[], rows: number[]): number[] {
  const covered = new Set(rowsUnder(rule, columns, rows));
  return rows.filter((row) => !covered.has(row));
}

function confirmedSlices(data: SliceData, failures: Failures, yardstick: Yardstick, most: number): Found[] {
  const { columns, clusters, seed } = data;
  let [rows, heldOut] = splitsOf(data, failures);
  const found: Found[] = [];
  for (const turn of range(most)) {
    const best = bestRule(data, failures, yardstick, rows, new Random('slices', seed, turn));
    if (!best) break;
    const { rule, expected } = best;
    // A later rule has to be weak in rows that no earlier one has.
    const members = rowsUnder(rule, columns, heldOut);
    [rows, heldOut] = [rows, heldOut].map((split) => without(rule, columns, split));
    const slice = measured(data, failures, rule, expected);
    const excess = members.map((row) => Number(failures[row]) - expected[row]);
    const isWorse = slice && slice.inside.low > slice.outside.value;
    if (isWorse && isConfirmed(excess, clusters && members.map((row) => clusters[row]))) found.push({ slice, members });
  }
  return found;
}

/** Of slices that share half the rows of the smaller, the one with the most failures past its due stands. */
function distinct<T extends Found>(found: T[]): T[] {
  const weightOf = ({ slice, members }: T): number => (slice.inside.value - slice.expected) * Math.sqrt(members.length);
  const kept: T[] = [];
  for (const each of found.toSorted((a, b) => weightOf(b) - weightOf(a))) {
    const own = new Set(each.members);
    const overlaps = ({ members }: T): boolean =>
      2 * members.filter((row) => own.has(row)).length >= Math.min(own.size, members.length);
    if (!kept.some(overlaps)) kept.push(each);
  }
  return kept;
}

/**
 * Every model errs most where the classes overlap, and that is no weakness. So a slice is weak only where the model
 * errs more than its own confidence predicts, or more than one fixed answer would. `labels` is absent without classes.
 */
export function weakSlices(data: SliceData, errors: Failures, labels?: number[]): RowSlice[] {
  const common = [...groupBy(labels ?? [], (label) => label)].sort(([, a], [, b]) => b.length - a.length);
  const yardsticks: Yardstick[] = [
    byConfidence(data, errors),
    ...common.slice(0, MOST_CLASSES).map(
      ([answer]) =>
        () =>
          errors.map((_, row) => Number(labels?.[row] !== answer)),
    ),
  ];
  const found = yardsticks.flatMap((yardstick) => confirmedSlices(data, errors, yardstick, RULES_PER_KIND));
  return distinct(found).map(({ slice }) => slice);
}

/** For each list of flips, the rows that it flips more often than other rows of their confidence. */
export function exposedSlices(data: SliceData, flips: Failures[]): (RowSlice & { place: number })[] {
  const found = flips.flatMap((each, place) =>
    confirmedSlices(data, each, byConfidence(data, each, data.predicted), 1).map((own) => ({ ...own, place })),
  );
  return distinct(found).map(({ slice, place }) => ({ ...slice, place }));
}

/** The sizeable slice with the most errors, whatever their cause: where a shift of the population costs most. */
export function hardestSlice(data: SliceData, errors: Failures): RowSlice | null {
  const [rows] = splitsOf(data, errors);
  const overall = mean(rows.map((row) => Number(errors[row]))) ?? 0;
  const values = errors.map((failed) => Number(failed) - overall);
  const leastRows = Math.max(LEAST_ROWS.count, SHIFTED_SHARE * rows.length);
  const rule = evolveRule({ columns: data.columns, rows, values, leastRows }, new Random('hardest', data.seed));
  const slice = rule && measured(data, errors, rule, Array(errors.length).fill(overall));
  return slice && slice.inside.low > slice.outside.high ? slice : null;
}
