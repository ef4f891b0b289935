import { UserError } from '../../core/errors.js';
import type { Resources } from '../domain.js';
import { parseNumber } from '../files/numbers.js';
import { quote } from '../files/wording.js';
import { placeOf } from './labelled-table.js';
import { type RealRows, realismCheck } from './real-rows.js';
import { columnsOf, differs, type Field, optionOf, type Rule, type TableRow, type TableView } from './view.js';

/** The fidelity that a row loses when all the allowed columns change as far as they may. */
const FULL_LOSS = 0.2;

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

/** The share of its allowance that a changed field uses; over 1 where it breaks a rule. */
function costOf(field: Field, clean: TableRow, changed: TableRow, maxMove: number): number {
  const broken = Number.POSITIVE_INFINITY;
  if (!field.mutable) return broken;
  if (field.kind === 'choice') return optionOf(field, changed) < 0 ? broken : 1;
  const [before, after] = [clean[field.column], changed[field.column]];
  if (after === null) return field.hasMissing ? 1 : broken;
  if (typeof before !== 'number' || typeof after !== 'number') return broken;
  // A value from outside the known range may stay outside, as long as it goes no further.
  if (after < Math.min(field.min, before) || after > Math.max(field.max, before)) return broken;
  if (field.decimals === 0 && !Number.isInteger(after)) return broken;
  return Math.abs(after - before) / (maxMove * field.sd);
}

/** Judges a changed row against its original, whatever made it. A broken rule gives 0, and any other row 0.8 to 1. */
export function gateOf(view: TableView, real: RealRows | null): Gate {
  const isRealistic = real ? realismCheck(view.fields, real) : () => true;
  const inFields = new Set(view.fields.flatMap(columnsOf));
  return (clean, changed) => {
    if (clean.some((cell, column) => cell !== changed[column] && !inFields.has(column))) return 0;
    const moved = view.fields.filter((field) => differs(field, clean, changed));
    if (moved.length === 0) return 1;
    if (moved.length > view.maxColumns) return 0;
    let total = 0;
    for (const field of moved) {
      const cost = costOf(field, clean, changed, view.maxMove);
      if (cost > 1) return 0;
      total += cost;
    }
    if (view.rules.some((rule) => !keeps(rule, changed) && keeps(rule, clean))) return 0;
    return isRealistic(clean, changed) ? 1 - FULL_LOSS * (total / view.maxColumns) : 0;
  };
}

export async function loadGate(view: TableView, resources: Resources): Promise<Gate> {
  const bytes = view.realRows && (await resources.bytes(view.realRows));
  return gateOf(view, bytes ? JSON.parse(Buffer.from(bytes).toString()) : null);
}
