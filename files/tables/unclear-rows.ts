import { sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { quote } from '../wording.js';
import type { TableRow } from './cells.js';
import { type DecimalMark, looksNumeric, parseNumber } from './numbers.js';

const TOTALS = /^((grand )?totals?|sum|summe|gesamt):?$/i;
/** A sum may be shown rounded. */
const SUM_TOLERANCE = 0.005;

/** Refuses a last row that is named like a row of totals and also adds up the others. The name alone proves nothing. */
export function checkTotals(path: string, rows: TableRow[], markOf: (column: number) => DecimalMark): void {
  const last = rows.at(-1);
  const name = last?.cells.find((cell) => TOTALS.test(cell));
  if (!last || !name || rows.length < 3) return;
  const above = rows.slice(0, -1);
  const isSum = (cell: string, column: number): boolean => {
    if (!looksNumeric(cell)) return false;
    const terms = above.map(({ cells }) => parseNumber(cells[column] ?? '', markOf(column))).filter(Boolean);
    const total = sum(terms);
    // A sample may well repeat the only value above it, or its 0 or 1.
    if (terms.length < 2 || terms.includes(total) || total === 0) return false;
    return Math.abs(parseNumber(cell, markOf(column)) - total) <= SUM_TOLERANCE * Math.abs(total);
  };
  if (!last.cells.some(isSum)) return;
  throw new UserError(
    `${path}, line ${last.line}: the row ${quote(name)} adds up the rows above it. ` +
      'Remove it if it holds totals, or move it up if it is a row like the others.',
  );
}

/** pandas heads unnamed columns 0, 1, 2 and so on. Refuses such a line where each cell is also a value of its column. */
export function checkNumberedHeader(path: string, [first, ...rest]: TableRow[]): void {
  const couldBeValue = (cell: string, column: number): boolean =>
    cell === String(column) && rest.some(({ cells }) => cells[column] === cell);
  if (!first.cells.every(couldBeValue)) return;
  throw new UserError(
    `${path}, line ${first.line}: ${quote(first.cells.join(','))} may be the header or a row. ` +
      'Set data.header to true or false.',
  );
}
