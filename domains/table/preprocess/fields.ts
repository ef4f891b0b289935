import { range, ranked, sum } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { isMissing } from '../../../files/tables/numbers.js';
import { compareText } from '../../../files/walk.js';
import { quoteSome } from '../../../files/wording.js';
import type { Cell, Choice, Field, Quantity, TableRow, ViewColumn } from '../view.js';

/** Columns by their places in the view. */
interface Declared {
  used: number[];
  immutable: number[];
  categorical: number[];
  oneHot: number[][];
}

/** A column with more values is free text or a key, and stays as it is. */
export const MAX_OPTIONS = 500;
const MAX_DECIMALS = 12;

export function numbersIn(rows: TableRow[], column: number): number[] {
  return rows.map((row) => row[column]).filter((value) => typeof value === 'number');
}

export function meanAndSd(values: number[]): { mean: number; sd: number } {
  const mean = sum(values) / values.length || 0;
  return { mean, sd: Math.sqrt(sum(values.map((value) => (value - mean) ** 2)) / values.length) || 0 };
}

function quantityOf(name: string, column: number, rows: TableRow[], maxMove: number): Quantity {
  const values = numbersIn(rows, column).sort((a, b) => a - b);
  const { mean, sd } = meanAndSd(values);
  const distinct = [...new Set(values)];
  // Past a ten-thousandth of the spread, further digits would only make a changed value hard to read.
  const most = Math.min(MAX_DECIMALS, Math.max(1, Math.ceil(4 - Math.log10(sd || 1))));
  const decimals = range(most).find((d) => distinct.every((value) => Number(value.toFixed(d)) === value)) ?? most;
  return {
    kind: 'quantity',
    name,
    column,
    mutable: maxMove * sd >= 10 ** -decimals,
    min: values[0] ?? 0,
    max: values.at(-1) ?? 0,
    mean,
    median: values[values.length >> 1] ?? 0,
    sd,
    decimals,
    hasMissing: values.length < rows.length,
  };
}

function choiceOf(name: string, columns: number[], rows: TableRow[], nameOf: (cells: Cell[]) => string): Choice {
  const seen = new Map<string, { cells: Cell[]; times: number }>();
  for (const row of rows) {
    const cells = columns.map((column) => row[column]);
    const key = cells.length === 1 ? String(cells[0]) : cells.join();
    const entry = seen.get(key) ?? { cells, times: 0 };
    entry.times++;
    seen.set(key, entry);
  }
  const inOrder = [...seen].sort(([a], [b]) => compareText(a, b)).map(([, entry]) => entry);
  const options = ranked(seen.size > MAX_OPTIONS ? [] : inOrder, ({ times }) => times).map(({ cells }) => ({
    name: nameOf(cells),
    cells,
    isMissing: cells.every((cell) => cell === null || (typeof cell === 'string' && isMissing(cell))),
  }));
  return { kind: 'choice', name, columns, options, mutable: options.length > 1 };
}

const stemOf = (name: string): string => /^(.+)[_=:]/.exec(name)?.[1] ?? '';

/** Neighbouring 0/1 columns with one 1 in every row; or, under one stem such as `colour_`, with at most one. */
function findOneHot(flags: number[], names: string[], rows: TableRow[]): number[][] {
  const groups: number[][] = [];
  for (let start = 0; start < flags.length; start++) {
    const taken = new Uint8Array(rows.length);
    const run: number[] = [];
    let filled = 0;
    for (const column of flags.slice(start)) {
      const isNext = run.length === 0 || column === run[run.length - 1] + 1;
      if (!isNext || rows.some((row, i) => row[column] === 1 && taken[i])) break;
      for (const [i, row] of rows.entries()) if (row[column] === 1) filled += ++taken[i];
      run.push(column);
    }
    const stem = stemOf(names[flags[start]]);
    const group = filled === rows.length ? run : run.filter((column) => stem && stemOf(names[column]) === stem);
    if (group.length < 2) continue;
    groups.push(group);
    start += run.indexOf(group[group.length - 1]);
  }
  return groups;
}

function oneHotOf(columns: number[], names: string[], rows: TableRow[]): Choice {
  const members = columns.map((column) => names[column]);
  const stem = stemOf(members[0]);
  const name = stem && members.every((member) => member.startsWith(stem)) ? stem : members.join('/');
  const field = choiceOf(name, columns, rows, (cells) => members[cells.indexOf(1)] ?? 'none');
  const isOneHot = (row: TableRow): boolean => ['', '1'].includes(columns.map((column) => row[column] || '').join(''));
  if (rows.every(isOneHot)) return field;
  throw new UserError(`data.oneHot groups ${quoteSome(members)}, but some row has other than 0s and one 1 in them.`);
}

/** The units in which rows change, fitted on real rows. */
export function fitFields(columns: ViewColumn[], rows: TableRow[], declared: Declared, maxMove: number): Field[] {
  const names = columns.map(({ name }) => name);
  const used = declared.used.toSorted((a, b) => a - b);
  const isFlag = (column: number): boolean =>
    rows.every(({ [column]: cell }) => cell === null || cell === 0 || cell === 1);
  const flags = used.filter((column) => isFlag(column) && !declared.oneHot.flat().includes(column));
  const groups = [...declared.oneHot, ...findOneHot(flags, names, rows)];
  const taken = new Set<string>();
  return used.flatMap((column): Field[] => {
    const group = groups.find((members) => members.includes(column));
    if (group && used.find((other) => group.includes(other)) !== column) return [];
    const isChoice = columns[column].isText || flags.includes(column) || declared.categorical.includes(column);
    const single = (): Field =>
      isChoice
        ? choiceOf(names[column], [column], rows, ([cell]) => String(cell ?? ''))
        : quantityOf(names[column], column, rows, maxMove);
    const field = group ? oneHotOf(group, names, rows) : single();
    const isFixed = (group ?? [column]).some((member) => declared.immutable.includes(member));
    // Operators are named after their fields, and two groups may have one stem.
    const name = group && (taken.has(field.name) || names.includes(field.name)) ? `${names[column]}…` : field.name;
    taken.add(name);
    return [{ ...field, name, mutable: field.mutable && !isFixed }];
  });
}
