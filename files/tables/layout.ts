import { checkCount, LIMITS, MIB } from '../../core/config/limits.js';
import { range, ranked, tally } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import type { Charset } from '../charset.js';
import { readLines } from '../text.js';
import { splitLine } from './cells.js';
import { isMissing, looksNumeric } from './numbers.js';

/** Where a table lies in a file whose columns are not known beforehand. */
interface Layout {
  delimiter: string;
  width: number;
  /** The lines above the table. */
  skipped: number;
}

const LINES_SNIFFED = 200;
const LENGTH_SNIFFED = 2 * MIB;
const FEWEST_LINES = 5;
/** In the order that settles a tie: a comma may also be a decimal mark, and a space part of a value. */
const DELIMITERS = ['\t', ';', '|', ',', ' '];
const COMMENT = /^\s*(#\s|#$|%)/;

const filled = (cells: string[]): number => cells.filter(Boolean).length;

/** A header has a word above a column of numbers, or is 0, 1, 2, ..., or has no cell that its column repeats. */
export function hasHeader([first, ...rest]: string[][]): boolean {
  const body = rest.filter((cells) => String(cells) !== String(first));
  const below = first.map((_, column) => body.map((cells) => cells[column] ?? '').filter((c) => !isMissing(c)));
  const numeric = range(first.length).filter((c) => below[c].filter(looksNumeric).length > 0.9 * below[c].length);
  if (first.length > 2 && first.every((cell, column) => cell === String(column))) return true;
  if (numeric.length > 0) return numeric.some((column) => !isMissing(first[column]) && !looksNumeric(first[column]));
  return first.every((cell, column) => !below[column].includes(cell));
}

/** The first line of the table, or -1. A comment has no cells in `lines`. */
function topOf(lines: string[][], width: number, isSpaced: boolean): number {
  // A spreadsheet pads a title to the table's width.
  const first = lines.findIndex((cells) => cells.length === width && filled(cells) > (width > 2 ? 1 : 0));
  if (first < 0) return first;
  const isHeader = (line: number): boolean => hasHeader(lines.slice(line).filter(filled));

  // Details of an export, or names of groups of columns, stand above a header that names all but perhaps an index.
  const used = Math.max(...lines.slice(first).map((cells) => cells.slice(0, width).findLastIndex(Boolean) + 1));
  const full = lines.findIndex((cells, line) => line >= first && filled(cells.slice(1, used)) === used - 1);
  const isFullest = full > first && lines.slice(first, full).every((cells) => filled(cells) < filled(lines[full]));
  if (isFullest && isHeader(full)) return full;

  // R names no column of row names, rows may end in a delimiter or before their last cells, and one may be damaged.
  const belongs = (cells: string[] = []): boolean =>
    filled(cells) > 1 && (isSpaced ? cells.length === width - 1 : cells.length >= width - 1);
  if (!belongs(lines[first - 1])) return first;
  if (lines[first].at(-1) === '' && lines[first - 1].length === width - 1) return first - 1;
  if (isHeader(first)) return first;
  let top = first - 1;
  while (!isHeader(top) && belongs(lines[top - 1])) top--;
  return top;
}

/**
 * Only a header shows where a title ends. Without one, the lines above that could be rows belong to the table, and so
 * does a comment of the table's width: it is a header such as `% correct`, or a row.
 */
function withRowsAbove(lines: string[], top: number, { delimiter, width }: Omit<Layout, 'skipped'>): number {
  const split = lines.map((line) => splitLine(line, delimiter));
  const couldBeRow = (line: number): boolean =>
    looksNumeric(split[line][0]) ||
    (split[line].length === width && (COMMENT.test(lines[line]) ? delimiter !== ' ' : split[line].some(looksNumeric)));
  let first = top;
  for (let line = top - 1; line >= 0; line--) {
    if (!filled(split[line])) continue;
    if (!couldBeRow(line) || hasHeader(split.slice(first).filter(filled))) break;
    first = line;
  }
  return first;
}

/** The delimiter is the one that cuts the most lines into equally many cells. */
export async function layoutOf(path: string, charset?: Charset): Promise<Layout> {
  const lines: string[] = [];
  let length = 0;
  for await (const line of readLines(path, LIMITS.tableBytes, charset)) {
    length += line.length;
    if (lines.push(line) === LINES_SNIFFED || (length > LENGTH_SNIFFED && lines.length >= FEWEST_LINES)) break;
  }
  const layouts = DELIMITERS.map((delimiter) => {
    const widths = lines.map((line) => splitLine(line, delimiter).length).filter((cells) => cells > 1);
    for (const cells of widths) checkCount(path, cells, LIMITS.tableColumns, 'columns');
    const [width, agreeing] = ranked([...tally(widths)], ([, times]) => times).at(0) ?? [0, 0];
    return { delimiter, width, agreeing: agreeing / (delimiter === ' ' ? 2 : 1) };
  });
  const [{ delimiter, width }] = ranked(layouts, ({ agreeing }) => agreeing);
  const split = lines.map((line) => (COMMENT.test(line) ? [] : splitLine(line, delimiter)));
  const skipped = width > 0 ? topOf(split, width, delimiter === ' ') : -1;
  if (skipped >= 0) return { delimiter, width, skipped: withRowsAbove(lines, skipped, { delimiter, width }) };
  throw new UserError(`${path} holds no table. It needs rows of two or more cells, split by commas, tabs or spaces.`);
}
