import { UserError } from '../../../core/util/errors.js';
import { isMissing, parseNumber } from '../../../files/tables/numbers.js';
import { quote } from '../../../files/wording.js';
import type { TableRow, ViewColumn } from '../view.js';
import { findName, foldName, type LabelledTable } from './labelled-table.js';

/** A column with more different numbers than this holds measurements. */
const MAX_CODES = 10;

/** A few words among many different numbers are faults in their rows. Among a few, they make it a category. */
export function holdsText(table: LabelledTable, column: number): boolean {
  const whole = table.rows.filter(({ cells }) => cells.length === table.width);
  const cells = whole.map(({ cells }) => cells[column]).filter((cell) => !isMissing(cell));
  const words = new Set([...new Set(cells)].filter((cell) => Number.isNaN(parseNumber(cell, table.markOf(column)))));
  if (words.size === 0) return false;
  return (
    new Set(cells).size - words.size <= MAX_CODES ||
    cells.filter((cell) => words.has(cell)).length > 0.05 * cells.length
  );
}

/** Measurements among many words must not reach a model as their places in a sorted list of texts. */
export function checkNoNumbers(table: LabelledTable, name: string, values: string[]): void {
  const column = findName(table.names, name);
  const isNumber = (cell: string): boolean => !Number.isNaN(parseNumber(cell, table.markOf(column)));
  if (values.filter(isNumber).length <= MAX_CODES) return;
  const row = table.rows.find(({ cells: { [column]: cell = '' } }) => !isMissing(cell) && !isNumber(cell));
  if (!row) return;
  throw new UserError(
    `${table.path}, line ${row.line}: ${quote(row.cells[column])} is no number, and the column ${quote(name)} has many such cells among its numbers. ` +
      'Write them as numbers or leave them empty, or list the column in data.categorical if it holds codes.',
  );
}

/** A first column, or one named like a key, in which no whole number or text comes twice. */
export function isKey({ name }: ViewColumn, column: number, rows: TableRow[]): boolean {
  if (/^(id|index|rowid|unnamed0)$/.test(foldName(name))) return true;
  const cells = rows.map((row) => row[column]);
  const isWhole = cells.every((cell) => typeof cell === 'string' || Number.isInteger(cell));
  return (column === 0 || /[_ ]id$/i.test(name)) && isWhole && new Set(cells).size === cells.length;
}
