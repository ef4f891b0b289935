import { range, ranked } from '../../core/collections.js';
import { UserError } from '../../core/errors.js';
import { count } from '../../core/format.js';
import { GIB, readChunks, readHead } from './bytes.js';
import { type DecimalMark, decimalMarkOf, isMissing, looksNumeric } from './numbers.js';
import { openParquet } from './parquet.js';
import { isJsonLines, parseObject, readCells, splitLine, type TableRow } from './table.js';
import { readLines } from './text.js';
import { quote } from './wording.js';

/** All the cells of a CSV, TSV, JSONL or Parquet file, as text. */
export interface Sheet {
  /** Null where the file has no header. */
  names: string[] | null;
  width: number;
  /** A damaged row may have more or fewer cells than `width`. */
  rows: TableRow[];
  /** How a column writes its numbers. */
  markOf(column: number): DecimalMark;
}

const MAX_BYTES = GIB;
const MAX_CELLS = 50_000_000;
const LINES_SNIFFED = 200;
const ROWS_SNIFFED = 2000;
const CELLS_SNIFFED = 200_000;
/** In the order that settles a tie: a comma may also be a decimal mark, and a space part of a value. */
const DELIMITERS = ['\t', ';', '|', ',', ' '];
const COMMENT = /^\s*(#\s|#$|%)/;

interface Layout {
  delimiter: string;
  width: number;
  /** The lines above the table. */
  skipped: number;
}

const splitAtSpaces = (line: string): string[] => line.trim().split(/\s+/);

/** The delimiter is the one that cuts the most lines into equally many cells. */
async function layoutOf(path: string): Promise<Layout> {
  const lines: string[] = [];
  for await (const line of readLines(path, MAX_BYTES)) if (lines.push(line) === LINES_SNIFFED) break;
  const layouts = await Promise.all(
    DELIMITERS.map(async (delimiter) => {
      const split = await Promise.all(
        lines.map((line) => (delimiter === ' ' ? splitAtSpaces(line) : splitLine(line, delimiter))),
      );
      const tally = new Map<number, number>();
      for (const { length } of split) if (length > 1) tally.set(length, (tally.get(length) ?? 0) + 1);
      const [width, agreeing] = ranked([...tally], ([, times]) => times).at(0) ?? [0, 0];
      // A spreadsheet pads a title to the table's width.
      const isRow = (cells: string[], i: number): boolean =>
        cells.length === width && cells.filter(Boolean).length > (width > 2 ? 1 : 0) && !COMMENT.test(lines[i]);
      const above = split.findIndex(isRow);
      // Rows that end in a delimiter may stand under a header that does not.
      const hasShortHeader = above > 0 && split[above].at(-1) === '' && split[above - 1].length === width - 1;
      return { delimiter, width, agreeing: agreeing / (delimiter === ' ' ? 2 : 1), skipped: above - +hasShortHeader };
    }),
  );
  const [best] = ranked(layouts, ({ agreeing }) => agreeing);
  if (best.width > 0 && best.skipped >= 0) return best;
  throw new UserError(`${path} holds no table. It needs rows of two or more cells, split by commas, tabs or spaces.`);
}

async function* delimitedRows(path: string, { delimiter, skipped }: Layout): AsyncGenerator<TableRow> {
  if (delimiter !== ' ') return yield* readCells(path, delimiter, skipped);
  let line = 0;
  for await (const text of readLines(path, MAX_BYTES)) {
    if (++line > skipped && text.trim()) yield { line, cells: splitAtSpaces(text) };
  }
}

/** A header has a word above a column of numbers, or is 0, 1, 2, ..., or has no cell that its column repeats. */
function hasHeader([{ cells: first }, ...rest]: TableRow[]): boolean {
  const body = rest.slice(0, ROWS_SNIFFED).filter(({ cells }) => String(cells) !== String(first));
  const below = first.map((_, column) => body.map(({ cells }) => cells[column] ?? '').filter((c) => !isMissing(c)));
  const numeric = range(first.length).filter((c) => below[c].filter(looksNumeric).length > 0.9 * below[c].length);
  if (first.length > 2 && first.every((cell, column) => cell === String(column))) return true;
  if (numeric.length > 0) return numeric.some((column) => !isMissing(first[column]) && !looksNumeric(first[column]));
  return first.every((cell, column) => !below[column].includes(cell));
}

function checkSize(path: string, cells: number): void {
  if (cells > MAX_CELLS) throw new UserError(`${path} has more than ${count(MAX_CELLS)} cells. Pass a part of it.`);
}

async function readDelimited(path: string, header: boolean | undefined): Promise<Sheet> {
  const layout = await layoutOf(path);
  const all: TableRow[] = [];
  for await (const row of delimitedRows(path, layout)) {
    if (row.cells.length === layout.width || !COMMENT.test(row.cells.join(' '))) all.push(row);
    checkSize(path, all.length * layout.width);
  }
  let { width } = layout;
  while (width > 1 && all.every(({ cells }) => !cells[width - 1])) width--;
  for (const { cells } of all) while (cells.length > width && cells.at(-1) === '') cells.pop();
  const names = (header ?? hasHeader(all)) ? all[0].cells : null;
  // Files that were joined end to end repeat their header.
  const rows = all.filter(({ cells }) => !names?.every((name, column) => name === cells[column]));
  const sniffed = rows.slice(0, Math.min(ROWS_SNIFFED, Math.ceil(CELLS_SNIFFED / width)));
  const marks = range(width).map((column) => decimalMarkOf(sniffed.map(({ cells }) => cells[column] ?? '')));
  const usual = marks.find(Boolean) ?? (layout.delimiter === ';' ? ',' : '.');
  return { names, width, rows, markOf: (column) => marks[column] ?? usual };
}

function cellOf(value: unknown, where: string, name: string): string {
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return Buffer.from(value).toString().trim();
  if (value === null || typeof value !== 'object') return String(value ?? '').trim();
  throw new UserError(`${where}: ${quote(name)} holds a list or an object. Give each value a column of its own.`);
}

export async function readRecords(
  path: string,
  records: AsyncIterable<[line: number, record: object]>,
): Promise<Sheet> {
  const places = new Map<string, number>();
  const rows: TableRow[] = [];
  for await (const [line, record] of records) {
    const cells: string[] = [];
    for (const [name, value] of Object.entries(record)) {
      const place = places.get(name) ?? places.size;
      places.set(name, place);
      cells[place] = cellOf(value, `${path}, row ${line}`, name);
    }
    checkSize(path, rows.push({ line, cells }) * places.size);
  }
  for (const row of rows) row.cells = range(places.size).map((place) => row.cells[place] ?? '');
  return { names: [...places.keys()], width: places.size, rows, markOf: () => '.' };
}

async function* jsonRecords(path: string): AsyncGenerator<[number, object]> {
  let line = 0;
  for await (const text of readLines(path, MAX_BYTES)) {
    line++;
    if (text.trim()) yield [line, parseObject(`${path}, line ${line}`, text.trim())];
  }
}

async function* parquetRecords(path: string): AsyncGenerator<[number, object]> {
  const file = await openParquet(path);
  let row = 0;
  // pandas saves a frame's index under such a name.
  const columns = file.columns.filter((name) => !name.startsWith('__index_level_'));
  for await (const record of file.rows(columns)) yield [++row, record];
}

/** Reads a whole table into memory. Without `header`, the cells tell whether there is one. */
export async function readSheet(path: string, header?: boolean): Promise<Sheet> {
  const isParquet = /\.parquet$/i.test(path) || String(await readHead(readChunks(path), 4)) === 'PAR1';
  const records = isParquet ? parquetRecords(path) : isJsonLines(path) && jsonRecords(path);
  const sheet = await (records ? readRecords(path, records) : readDelimited(path, header));
  if (sheet.rows.length === 0) throw new UserError(`${path} has no rows. Give a table with a row for each sample.`);
  return sheet;
}
