// Rules are evolved on the search split. Held-out rows only confirm and measure them.
import type { RowSlice } from '../result/diagnosis.js';
import { clusterTotals, mean, shareOf } from '../statistics/index.js';
import { groupBy, range, sum } from '../util/arrays.js';
import { Random } from '../util/random.js';
import { evolveRule } from './evolve.js';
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
/** A stratum's rate is drawn towards everyone's as if it had so many typical rows more. */
const PRIOR_ROWS = 4;
/** A slice has to fail this much more often than it should, and beyond noise by half of that. */
const LEAST_EXCESS = 0.1;
const LEAST_ROWS = { count: 15, share: 0.005 };
const RULES_PER_KIND = 2;
const MOST_CLASSES = 3;
/** One-sided, 2.5% over the eight rules that may be tried for errors, and about as much for flips. */
const Z_CONFIRMED = 2.75;
const SHIFTED_SHARE = 0.05;

function splitsOf({ searchRows }: SliceData, failures: Failures): [search: number[], heldOut: number[]] {
  const rows = range(failures.length).filter((row) => failures[row] !== null);
  return [rows.filter((row) => row < searchRows), rows.filter((row) => row >= searchRows)];
}

/** For each row, how often the search split's rows of its predicted class and about its confidence fail. */
function expectedFailures(data: SliceData, failures: Failures): number[] {
  const { confidences, predicted } = data;
  const [rows] = splitsOf(data, failures);
  const sorted = rows.map((row) => confidences[row]).sort((a, b) => a - b);
  const cuts = range(CONFIDENCE_BINS - 1, 1).map((bin) => sorted[Math.floor((bin * sorted.length) / CONFIDENCE_BINS)]);
  const stratumOf = (row: number): string => `${predicted[row]} ${cuts.findLastIndex((cut) => cut < confidences[row])}`;
  const failed = (some: number[]): number => some.filter((row) => failures[row]).length;
  const overall = failed(rows) / rows.length;
  const rates = new Map(
    [...groupBy(rows, stratumOf)].map(([key, own]) => [
      key,
      (failed(own) + PRIOR_ROWS * overall) / (own.length + PRIOR_ROWS),
    ]),
  );
  return failures.map((_, row) => rates.get(stratumOf(row)) ?? overall);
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
function isConfirmed(excess: number[], clusters: number[] | undefined, z: number): boolean {
  const [totals] = clusterTotals([excess.map((value) => value - LEAST_EXCESS / 2)], clusters);
  const spread = Math.sqrt(sum(Array.from(totals, (total) => total ** 2)));
  return (mean(excess) ?? 0) >= LEAST_EXCESS && sum(totals) > z * spread;
}

interface Found {
  slice: RowSlice;
  members: number[];
}

function confirmedSlices(data: SliceData, failures: Failures, expected: number[], most: number): Found[] {
  const { columns, clusters, seed } = data;
  const excess = failures.map((failed, row) => Number(failed) - expected[row]);
  const values = excess.map((value) => value - LEAST_EXCESS);
  const [search, heldOut] = splitsOf(data, failures);
  const leastRows = Math.max(LEAST_ROWS.count, LEAST_ROWS.share * search.length);
  const found: Found[] = [];
  let rows = search;
  for (const turn of range(most)) {
    const rule = evolveRule({ columns, rows, values, leastRows }, new Random('slices', seed, turn));
    if (!rule) break;
    const covered = new Set(rowsUnder(rule, columns, rows));
    rows = rows.filter((row) => !covered.has(row));
    const members = rowsUnder(rule, columns, heldOut);
    const slice = measured(data, failures, rule, expected);
    const own = members.map((row) => excess[row]);
    const isWorse = slice && slice.inside.low > slice.outside.value;
    if (isWorse && isConfirmed(own, clusters && members.map((row) => clusters[row]), Z_CONFIRMED))
      found.push({ slice, members });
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
  const yardsticks = [
    expectedFailures(data, errors),
    ...common.slice(0, MOST_CLASSES).map(([answer]) => errors.map((_, row) => Number(labels?.[row] !== answer))),
  ];
  const found = yardsticks.flatMap((expected) => confirmedSlices(data, errors, expected, RULES_PER_KIND));
  return distinct(found).map(({ slice }) => slice);
}

/** For each list of flips, the rows that it flips more often than other rows of their confidence. */
export function exposedSlices(data: SliceData, flips: Failures[]): (RowSlice & { place: number })[] {
  const found = flips.flatMap((each, place) =>
    confirmedSlices(data, each, expectedFailures(data, each), 1).map((own) => ({ ...own, place })),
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
