import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { quote } from '../wording.js';
import type { TableRow } from './cells.js';
import { type DecimalMark, decimalMarkOf } from './numbers.js';

const ROWS_SNIFFED = 2000;
const CELLS_SNIFFED = 200_000;
/** By delimiter, the numbers that are as likely to be thousands as decimals. */
const UNCLEAR: Record<string, RegExp | undefined> = {
  ';': /^[+-]?[1-9]\d{0,2}\.\d{3}$/,
  '\t': /^[+-]?[1-9]\d{0,2},\d{3}$/,
  '|': /^[+-]?[1-9]\d{0,2},\d{3}$/,
};

/** A column writes its numbers as its own cells tell, else as the other columns do, else as its delimiter suggests. */
export function decimalMarks(
  path: string,
  rows: TableRow[],
  width: number,
  delimiter: string,
): (column: number) => DecimalMark {
  const markIn = (some: TableRow[], column: number): DecimalMark | null =>
    decimalMarkOf(some.map(({ cells }) => cells[column] ?? ''));
  const sniffed = rows.slice(0, Math.min(ROWS_SNIFFED, Math.ceil(CELLS_SNIFFED / width)));
  const marks = range(width).map((column) => markIn(sniffed, column));
  const usual = marks.find(Boolean);
  const unclear = UNCLEAR[delimiter];

  const settle = (column: number): DecimalMark => {
    const own = unclear && markIn(rows, column);
    const open = unclear && !own && rows.find(({ cells }) => unclear.test(cells[column] ?? ''));
    if (!open) return own || (delimiter === ';' ? ',' : '.');
    const cell = open.cells[column];
    throw new UserError(
      `${path}, line ${open.line}: ${quote(cell)} may be in thousands or have three decimals, and no other number ` +
        `tells. Write it as ${cell.replace(/[.,]/, '')}, or as ${cell}0.`,
    );
  };
  return (column) => {
    marks[column] ??= usual ?? settle(column);
    return marks[column];
  };
}
