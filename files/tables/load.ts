import { checkCount, LIMITS } from '../../core/config/limits.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { readChunks, readHead } from '../bytes.js';
import type { Charset } from '../charset.js';
import { cellOf, isJsonLines, type JsonRow, readJsonLines } from '../json.js';
import { readLineBatches } from '../text.js';
import { readCells, type TableRow } from './cells.js';
import { decimalMarks } from './decimal-marks.js';
import { hasHeader, layoutOf } from './layout.js';
import { type DecimalMark, looksNumeric } from './numbers.js';
import { openParquet } from './parquet.js';
import { checkNumberedHeader, checkTotals } from './unclear-rows.js';

/** All the cells of a CSV, TSV, JSONL or Parquet file, as text. */
export interface LoadedTable {
  /** Null where the file has no header. */
  names: string[] | null;
  width: number;
  /** A damaged row may have more or fewer cells than `width`. */
  rows: TableRow[];
  /** How a column writes its numbers. It throws where the file leaves that open. */
  markOf(column: number): DecimalMark;
}

/** Turns a value of a JSON or Parquet row into a cell. */
export type CellReader = typeof cellOf;

interface TableOptions {
  /** Without it, the cells tell whether there is one. */
  header?: boolean;
  charset?: Charset;
  readCell?: CellReader;
}

type Records = AsyncIterable<JsonRow> | Iterable<JsonRow>;

const ROWS_SNIFFED = 2000;

function checkSize(path: string, rows: number, cells: number): void {
  checkCount(path, rows, LIMITS.tableRows, 'rows');
  checkCount(path, cells, LIMITS.tableCells, 'cells');
}

/** Counts the lines first, so that a table past the limits is refused before it fills the memory. */
async function checkLines(path: string, width: number, charset?: Charset): Promise<void> {
  let [rows, cells] = [0, 0];
  for await (const lines of readLineBatches(path, LIMITS.tableBytes, charset)) {
    for (const line of lines) {
      if (!/[^\s,;]/.test(line)) continue;
      rows++;
      cells += Math.min(width, line.length);
    }
    checkSize(path, rows, cells);
  }
}

async function readDelimited(path: string, header?: boolean, charset?: Charset): Promise<LoadedTable> {
  const layout = await layoutOf(path, charset);
  await checkLines(path, layout.width, charset);
  const all: TableRow[] = [];
  let held = 0;
  for await (const row of readCells(path, layout.delimiter, layout.skipped, charset)) {
    all.push(row);
    held += row.cells.length;
    checkSize(path, all.length, held);
  }
  const top = all.slice(0, ROWS_SNIFFED).map(({ cells }) => cells);
  const names = top.length > 0 && (header ?? hasHeader(top)) ? top[0] : null;
  if (names && header === undefined) checkNumberedHeader(path, all);
  let width = Math.max(layout.width, names?.length ?? 0);
  while (width > 1 && all.every(({ cells }) => !cells[width - 1])) width--;
  for (const { cells } of all) while (cells.length > width && cells.at(-1) === '') cells.pop();
  // Files that were joined end to end repeat their header. A row may equal a header of numbers by chance.
  const canRepeat = names?.some((name) => name && !looksNumeric(name));
  const isHeader = (cells: string[]): boolean => names?.every((name, column) => name === cells[column]) ?? false;
  const rows = all.slice(names ? 1 : 0).filter(({ cells }) => !(canRepeat && isHeader(cells)));
  if (names?.length === width - 1) names.unshift('');
  const markOf = decimalMarks(path, rows, width, layout.delimiter);
  checkTotals(path, rows, markOf);
  return { names, width, rows, markOf };
}

/** `names` are the columns in their order, where the file has one. */
export async function readRecords(
  path: string,
  records: Records,
  readCell: CellReader = cellOf,
  names: string[] = [],
): Promise<LoadedTable> {
  const places = new Map(names.map((name, place) => [name, place]));
  const rows: TableRow[] = [];
  for await (const { line, fields } of records) {
    const cells: string[] = [];
    const where = `${path}, row ${line}`;
    for (const [name, value] of Object.entries(fields)) {
      const place = places.get(name) ?? places.size;
      places.set(name, place);
      cells[place] = readCell(value, where, name);
    }
    checkSize(path, rows.push({ line, cells }), rows.length * places.size);
  }
  for (const row of rows) row.cells = range(places.size).map((place) => row.cells[place] ?? '');
  return { names: [...places.keys()], width: places.size, rows, markOf: () => '.' };
}

async function readObjects(path: string, readCell: CellReader, charset?: Charset): Promise<LoadedTable> {
  for await (const { fields } of readJsonLines(path, LIMITS.tableBytes, charset)) {
    await checkLines(path, Object.keys(fields).length, charset);
    break;
  }
  return readRecords(path, readJsonLines(path, LIMITS.tableBytes, charset), readCell);
}

/** A pandas frame reads as its CSV file would: the index first, and without one that only numbers the rows. */
async function readParquet(path: string, readCell: CellReader): Promise<LoadedTable> {
  const file = await openParquet(path);
  const isUnnamed = (name: string): boolean => name.startsWith('__index_level_');
  const index = file.indexColumns.filter((name) => !isUnnamed(name) || file.holdsText(name));
  const columns = [...index, ...file.columns.filter((name) => !index.includes(name) && !isUnnamed(name))];
  checkSize(path, file.rowCount, file.rowCount * columns.length);
  async function* records(): AsyncGenerator<JsonRow> {
    let line = 0;
    for await (const fields of file.rows(columns)) yield { line: ++line, fields };
  }
  const table = await readRecords(path, records(), readCell, columns);
  return { ...table, names: columns.map((name) => (isUnnamed(name) ? '' : name)) };
}

/** Reads a whole table into memory. */
export async function loadTable(
  path: string,
  { header, charset, readCell = cellOf }: TableOptions = {},
): Promise<LoadedTable> {
  const isParquet = /\.parquet$/i.test(path) || String(await readHead(readChunks(path), 4)) === 'PAR1';
  const readTyped = isParquet ? readParquet : isJsonLines(path) && readObjects;
  const table = await (readTyped ? readTyped(path, readCell, charset) : readDelimited(path, header, charset));
  if (table.rows.length === 0) throw new UserError(`${path} has no rows. Give a table with a row for each sample.`);
  return table;
}
