import { sum } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { parseNumber } from '../../../files/tables/numbers.js';
import { quote } from '../../../files/wording.js';
import type { Resources } from '../../domain.js';
import { placeOf } from '../read/labelled-table.js';
import { differs, type Field, fedColumns, optionOf, type Rule, type TableRow, type TableView } from '../view.js';
import { loadRealRows, type RealRows, realismCheck } from './real-rows.js';

/** The fidelity that a row loses when all the allowed columns change as far as they may. */
const FULL_LOSS = 0.2;
/** The fidelity of a row that keeps the hard rules, but has moved too far or is unlike real ones. */
export const IMPLAUSIBLE = 0.001;

export type Gate = (clean: TableRow, changed: TableRow) => number;

export function parseRule(text: string, columns: TableView['columns']): Rule {
  const [, left, sign, right] = /^(.+?)(<=|>=|<|>)(.+)$/.exec(text) ?? [];
  if (!sign) throw new UserError(`data.rules has ${quote(text)}. Write a rule as in "years employed <= age".`);
  const names = columns.map(({ name }) => name);
  const sides = [left.trim(), right.trim()].map((side) => {
    if (!names.includes(side) && !Number.isNaN(parseNumber(side))) return parseNumber(side);
    const column = placeOf(names, side, 'data.rules');
    if (!columns[column].isText) return { column };
    throw new UserError(`data.rules compares ${quote(side)}, which holds text. Compare columns of numbers.`);
  });
  const [lesser, greater] = sign.startsWith('<') ? sides : sides.reverse();
  return { lesser, greater, strict: sign.length === 1 };
}

function keeps({ lesser, greater, strict }: Rule, row: TableRow): boolean {
  const [a, b] = [lesser, greater].map((side) => (typeof side === 'number' ? side : row[side.column]));
  return a === null || b === null || (strict ? a < b : a <= b);
}

/** Whether a changed field holds what its column cannot, or may not have changed at all. */
function isBroken(field: Field, clean: TableRow, changed: TableRow): boolean {
  if (!field.mutable) return true;
  if (field.kind === 'choice') return optionOf(field, changed) < 0;
  const after = changed[field.column];
  if (after === null) return !field.hasMissing;
  const isNumber = typeof clean[field.column] === 'number' && Number.isFinite(after);
  return !isNumber || (field.decimals === 0 && !Number.isInteger(after));
}

/** The share of its allowance that a changed field uses; over 1 where it goes too far. */
function costOf(field: Field, clean: TableRow, changed: TableRow, maxMove: number): number {
  if (field.kind === 'choice') return 1;
  const [before, after] = [clean[field.column], changed[field.column]];
  if (typeof before !== 'number' || typeof after !== 'number') return 1;
  // A value from outside the known range may stay outside, as long as it goes no further.
  if (after < Math.min(field.min, before) || after > Math.max(field.max, before)) return Number.POSITIVE_INFINITY;
  return Math.abs(after - before) / (maxMove * field.sd);
}

/**
 * Judges a changed row against its original, whatever made it. A broken hard rule gives 0, a row that is only far off
 * `IMPLAUSIBLE`, and any other 0.8 to 1.
 */
export function rowGate(view: TableView, real: RealRows | null): Gate {
  const isRealistic = real ? realismCheck(view.fields, real) : () => true;
  const inFields = fedColumns(view);
  return (clean, changed) => {
    if (clean.some((cell, column) => cell !== changed[column] && !inFields.has(column))) return 0;
    const moved = view.fields.filter((field) => differs(field, clean, changed));
    if (moved.length === 0) return 1;
    if (moved.some((field) => isBroken(field, clean, changed))) return 0;
    if (view.rules.some((rule) => !keeps(rule, changed) && keeps(rule, clean))) return 0;
    const costs = moved.map((field) => costOf(field, clean, changed, view.maxMove));
    const isNear = moved.length <= view.maxColumns && costs.every((cost) => cost <= 1) && isRealistic(clean, changed);
    return isNear ? 1 - FULL_LOSS * (sum(costs) / view.maxColumns) : IMPLAUSIBLE;
  };
}

export async function loadGate(view: TableView, resources: Resources): Promise<Gate> {
  return rowGate(view, await loadRealRows(view, resources));
}
