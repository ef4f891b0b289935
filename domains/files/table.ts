import { pipeline, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { CsvError, parse } from 'csv-parse';
import { messageOf, UserError } from '../../core/errors.js';
import { GIB } from './bytes.js';
import { type Column, findColumn, foldHeader, requireColumn } from './columns.js';
import { MAX_LINE_LENGTH, readLines } from './text.js';
import { quote } from './wording.js';

export interface TableRow {
  /** Where the row starts, counted from 1. */
  line: number;
  /** The cells of the columns asked for, in that order, trimmed. A missing cell is empty. */
  cells: string[];
}

const MAX_TABLE_BYTES = 4 * GIB;
const MAX_TITLE_LINES = 50;
const DELIMITERS = [',', '\t', ';', '|'];
const PARSER_BATCH_LENGTH = 64 * 1024;

export function isJsonLines(path: string): boolean {
  return /\.(jsonl|ndjson)(\.gz)?$/i.test(path);
}

/**
 * Streams the given columns of a CSV, TSV or JSONL file. Empty rows are left out. `givenNames` are the columns of a
 * file that has no header.
 */
export function readTable(path: string, columns: readonly Column[], givenNames?: string[]): AsyncGenerator<TableRow> {
  return isJsonLines(path) ? readJsonLines(path, columns) : readDelimited(path, columns, givenNames);
}

/** All the names of the header in which `readTable` would look for these columns; in JSONL, the first row's keys. */
export async function readColumnNames(
  path: string,
  columns: readonly Column[],
  givenNames?: string[],
): Promise<string[]> {
  if (!isJsonLines(path)) return (await findHeader(path, columns, givenNames)).names;
  let line = 0;
  for await (const text of readLines(path, MAX_TABLE_BYTES)) {
    line++;
    if (text.trim()) return Object.keys(parseObject(`${path}, line ${line}`, text.trim()));
  }
  throw emptyJsonLines(path);
}

interface Header {
  line: number;
  delimiter: string;
  names: string[];
}

/** The header is the first line that some delimiter splits into the wanted names; failing that, the nearest miss. */
async function findHeader(path: string, columns: readonly Column[], givenNames?: string[]): Promise<Header> {
  let best: { header: Header; found: number } | undefined;
  let given: Header | undefined;
  let line = 0;
  for await (const text of readLines(path, MAX_TABLE_BYTES)) {
    if (++line > MAX_TITLE_LINES + 1) break;
    if (!text.trim()) continue;
    for (const delimiter of DELIMITERS) {
      const names = await splitLine(text, delimiter);
      const header = { line, delimiter, names };
      const found = columns.filter((column) => findColumn(names, column) !== undefined).length;
      if (found === columns.length) return header;
      // A sentence may have just the right number of commas, but hardly of tabs.
      const isBetter = !given || (given.line === line - 1 && delimiter === '\t');
      if (isBetter && names.length === givenNames?.length) given = { line: line - 1, delimiter, names: givenNames };
      if (!best || (found - best.found || names.length - best.header.names.length) > 0) best = { header, found };
    }
  }
  if (!best) throw new UserError(`${path} is empty. It needs a header and at least one row.`);
  return given ?? best.header;
}

function parserOptions(delimiter: string) {
  return {
    delimiter,
    record_delimiter: '\n',
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: MAX_LINE_LENGTH,
  };
}

/** Several times faster than the parser, which tells in a table of millions of cells. */
function splitUnquoted(text: string, delimiter: string): string[] {
  const cells = text.split(delimiter);
  return /\s/.test(text) ? cells.map((cell) => cell.trim()) : cells;
}

export function splitLine(text: string, delimiter: string): Promise<string[]> {
  if (text.trim() && !text.includes('"')) return Promise.resolve(splitUnquoted(text, delimiter));
  return new Promise((resolve) => {
    parse(text, parserOptions(delimiter), (error, rows) => resolve(error ? text.split(delimiter) : (rows[0] ?? [])));
  });
}

/** The parser never sees the title, whose quotes need not be balanced. */
async function* textBelow(path: string, afterLine: number): AsyncGenerator<string> {
  let line = 0;
  let batch = '';
  for await (const text of readLines(path, MAX_TABLE_BYTES)) {
    batch += ++line > afterLine ? `${text}\n` : '\n';
    if (batch.length < PARSER_BATCH_LENGTH) continue;
    yield batch;
    batch = '';
  }
  yield batch;
}

function opensStrayQuote(cell: string): boolean {
  return cell.startsWith('"') && !/^[^"]*"$/.test(cell.trimEnd().slice(1).replaceAll('""', ''));
}

async function isWellQuoted(path: string, afterLine: number): Promise<boolean> {
  const parser = parse({ ...parserOptions('\t'), relax_quotes: false });
  return finished(pipeline(Readable.from(textBelow(path, afterLine)), parser, () => {}).resume()).then(
    () => true,
    () => false,
  );
}

/**
 * GLUE and many other TSV files never quote, so their double quotes are plain text. Such a file shows itself by a
 * whole row, with another whole row below it, in which a cell opens a quote and is no quoted value, unless
 * a CSV library could have written all of it.
 */
async function hasPlainQuotes(path: string, afterLine: number): Promise<boolean> {
  let [line, width, isSuspect] = [0, 0, false];
  for await (const text of readLines(path, MAX_TABLE_BYTES)) {
    if (++line < afterLine || !text.trim()) continue;
    const cells = text.split('\t');
    width ||= cells.length;
    if (isSuspect && cells.length === width) break;
    isSuspect = cells.length === width && cells.some(opensStrayQuote);
  }
  return isSuspect && !(await isWellQuoted(path, afterLine));
}

/** Streams all the cells of the rows below `afterLine`, which is the header's line or 0. Empty rows are left out. */
export async function* readCells(path: string, delimiter: string, afterLine = 0): AsyncGenerator<TableRow> {
  const isPlain = delimiter === '\t' && (await hasPlainQuotes(path, afterLine));
  let line = 0;
  for await (const text of readLines(path, MAX_TABLE_BYTES)) {
    if (++line <= afterLine) continue;
    if (!isPlain && text.includes('"')) return yield* readQuotedCells(path, delimiter, line - 1);
    const cells = splitUnquoted(text, delimiter);
    if (cells.some(Boolean)) yield { line, cells };
  }
}

async function* readQuotedCells(path: string, delimiter: string, afterLine: number): AsyncGenerator<TableRow> {
  // Counted as the parser goes, not as rows are taken: an error discards the rows that were waiting.
  let nextLine = 1;
  const parser = parse({
    ...parserOptions(delimiter),
    on_record: (cells: string[]): string[] => {
      const line = nextLine;
      nextLine += cells.join('').split('\n').length;
      return [String(line), ...cells];
    },
  });
  const rows: AsyncIterable<string[]> = pipeline(Readable.from(textBelow(path, afterLine)), parser, () => {});
  try {
    for await (const [line, ...cells] of rows) {
      if (cells.some((cell) => cell.trim())) yield { line: Number(line), cells };
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new UserError(
      `${path}, line ${nextLine}: a quoted value is not closed where it should be. ` +
        'Close the quote and double any quote inside it; if the file is truncated, copy it again.',
    );
  }
}

async function* readDelimited(
  path: string,
  columns: readonly Column[],
  givenNames?: string[],
): AsyncGenerator<TableRow> {
  const header = await findHeader(path, columns, givenNames);
  const positions = columns.map((column) => requireColumn(path, header.names, column));
  const headerCells = positions.map((position) => foldHeader(header.names[position]));
  for await (const { line, cells: all } of readCells(path, header.delimiter, header.line)) {
    if (all.slice(header.names.length).some(Boolean)) {
      throw new UserError(
        `${path}, line ${line}: ${all.length} cells under a header of ${header.names.length}. ` +
          `Put double quotes around a value that contains ${quote(header.delimiter)}.`,
      );
    }
    const cells = positions.map((position) => all[position]?.trim() ?? '');
    // Files that were joined end to end repeat their header.
    if (cells.some((cell, index) => foldHeader(cell) !== headerCells[index])) yield { line, cells };
  }
}

/** Python's `json.dumps` writes NaN and Infinity, which JSON does not have. */
export function nullForNonNumbers(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  return text.replace(/("[^"\\]*(?:\\.[^"\\]*)*"?)|NaN|-?Infinity/g, (_, quoted?: string) => quoted ?? 'null');
}

export function parseObject(where: string, text: string): object {
  const fix = 'Each line must be one JSON object; if the file is truncated, copy it again.';
  let value: unknown;
  try {
    value = JSON.parse(nullForNonNumbers(text));
  } catch (error) {
    throw new UserError(`${where}: ${messageOf(error)}. ${fix}`);
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw new UserError(`${where}: ${fix}`);
  return value;
}

function emptyJsonLines(path: string): UserError {
  return new UserError(`${path} is empty. It needs one JSON object on each line.`);
}

async function* readJsonLines(path: string, columns: readonly Column[]): AsyncGenerator<TableRow> {
  const seen = new Set<Column>();
  let firstKeys: string[] | undefined;
  let line = 0;
  for await (const text of readLines(path, MAX_TABLE_BYTES)) {
    line++;
    if (!text.trim()) continue;
    const where = `${path}, line ${line}`;
    const row = parseObject(where, text.trim());
    const keys = Object.keys(row);
    const values: unknown[] = Object.values(row);
    firstKeys ??= keys;
    const cells = columns.map((column) => {
      const index = findColumn(keys, column);
      if (index === undefined) return '';
      seen.add(column);
      const value = values[index] ?? '';
      if (typeof value !== 'object') return String(value).trim();
      throw new UserError(`${where}: ${quote(keys[index])} holds a list or an object. Give one text or number.`);
    });
    yield { line, cells };
  }
  if (!firstKeys) throw emptyJsonLines(path);
  // JSONL has no header, and any one row may lack a key: a column is missing only if no row has it.
  for (const column of columns) if (!seen.has(column)) requireColumn(path, firstKeys, column);
}
