import { isMissing, parseNumber } from '../files/numbers.js';
import { foldName, type LabelledTable } from './labelled-table.js';
import type { TableRow, ViewColumn } from './view.js';

/** A few words among many different numbers are faults in their rows. Among a few, they make it a category. */
export function holdsText(table: LabelledTable, column: number): boolean {
  const whole = table.rows.filter(({ cells }) => cells.length === table.width);
  const cells = whole.map(({ cells }) => cells[column]).filter((cell) => !isMissing(cell));
  const words = new Set([...new Set(cells)].filter((cell) => Number.isNaN(parseNumber(cell, table.markOf(column)))));
  if (words.size === 0) return false;
  return new Set(cells).size - words.size <= 10 || cells.filter((cell) => words.has(cell)).length > 0.05 * cells.length;
}

/** A first column, or one named like a key, in which no whole number or text comes twice. */
export function isKey({ name }: ViewColumn, column: number, rows: TableRow[]): boolean {
  if (/^(id|index|rowid|unnamed0)$/.test(foldName(name))) return true;
  const cells = rows.map((row) => row[column]);
  const isWhole = cells.every((cell) => typeof cell === 'string' || Number.isInteger(cell));
  return (column === 0 || /[_ ]id$/i.test(name)) && isWhole && new Set(cells).size === cells.length;
}
