import { pipeline, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { CsvError, parse } from 'csv-parse';
import { parse as parseAtOnce } from 'csv-parse/sync';
import { formatBytes, LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import type { Charset } from '../charset.js';
import { readLines } from '../text.js';

export interface TableRow {
  /** Where the row starts, counted from 1. */
  line: number;
  cells: string[];
}

const PARSER_BATCH_LENGTH = 64 * 1024;

function parserOptions(delimiter: string) {
  return {
    delimiter,
    record_delimiter: '\n',
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: LIMITS.rowBytes,
  };
}

/** Several times faster than the parser, which tells in a table of millions of cells. */
function splitUnquoted(text: string, delimiter: string): string[] {
  const cells = text.split(delimiter);
  return (delimiter === '\t' ? /[^\S\t]/ : /\s/).test(text) ? cells.map((cell) => cell.trim()) : cells;
}

/** The cells of one line. The delimiter ' ' stands for any run of blanks. */
export function splitLine(text: string, delimiter: string): string[] {
  if (!text.trim()) return [];
  if (delimiter === ' ' && !text.includes('"')) return text.trim().split(/\s+/);
  if (delimiter === ' ') return Array.from(text.matchAll(/"([^"]*)"(?!\S)|\S+/g), ([all, quoted]) => quoted ?? all);
  if (!text.includes('"')) return splitUnquoted(text, delimiter);
  try {
    return parseAtOnce(text, parserOptions(delimiter))[0] ?? [];
  } catch {
    return splitUnquoted(text, delimiter);
  }
}

/** The parser never sees the title, whose quotes need not be balanced. */
async function* textBelow(path: string, afterLine: number, charset?: Charset): AsyncGenerator<string> {
  let line = 0;
  let batch = '';
  for await (const text of readLines(path, LIMITS.streamedBytes, charset)) {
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

async function isWellQuoted(path: string, delimiter: string, afterLine: number, charset?: Charset): Promise<boolean> {
  const parser = parse({ ...parserOptions(delimiter), relax_quotes: false });
  return finished(pipeline(Readable.from(textBelow(path, afterLine, charset)), parser, () => {}).resume()).then(
    () => true,
    () => false,
  );
}

/**
 * GLUE and many other TSV files never quote, so their double quotes are plain text. Such a file shows itself by a
 * whole row, with another whole row below it, in which a cell opens a quote and is no quoted value, unless
 * a CSV library could have written all of it.
 */
async function hasPlainQuotes(path: string, afterLine: number, charset?: Charset): Promise<boolean> {
  let [line, width, isSuspect] = [0, 0, false];
  for await (const text of readLines(path, LIMITS.streamedBytes, charset)) {
    if (++line < afterLine || !text.trim()) continue;
    const cells = text.split('\t');
    width ||= cells.length;
    if (isSuspect && cells.length === width) break;
    isSuspect = cells.length === width && cells.some(opensStrayQuote);
  }
  return isSuspect && !(await isWellQuoted(path, '\t', afterLine, charset));
}

/** Streams all the cells of the rows below `afterLine`, which is the header's line or 0. Empty rows are left out. */
export async function* readCells(
  path: string,
  delimiter: string,
  afterLine = 0,
  charset?: Charset,
): AsyncGenerator<TableRow> {
  const isPlain = delimiter === '\t' && (await hasPlainQuotes(path, afterLine, charset));
  let line = 0;
  for await (const text of readLines(path, LIMITS.streamedBytes, charset)) {
    if (++line <= afterLine) continue;
    const isSpaced = delimiter === ' ';
    if (!isSpaced && !isPlain && text.includes('"')) return yield* readQuotedCells(path, delimiter, line - 1, charset);
    const cells = isSpaced ? splitLine(text, delimiter) : splitUnquoted(text, delimiter);
    if (cells.some(Boolean)) yield { line, cells };
  }
}

function unclosedQuote(path: string, line: number, how = 'where it should be'): UserError {
  return new UserError(
    `${path}, line ${line}: a quoted value is not closed ${how}. ` +
      'Close the quote and double any quote inside it; if the file is truncated, copy it again.',
  );
}

async function* readQuotedCells(
  path: string,
  delimiter: string,
  afterLine: number,
  charset?: Charset,
): AsyncGenerator<TableRow> {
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
  const rows: AsyncIterable<string[]> = pipeline(Readable.from(textBelow(path, afterLine, charset)), parser, () => {});
  let isSound = false;
  try {
    for await (const [line, ...cells] of rows) {
      // A stray quote swallows the rows up to the next quote, and the lenient parser leaves it on the cell.
      if (!isSound && cells.some((cell) => cell.startsWith('"') && cell.includes('\n'))) {
        isSound = await isWellQuoted(path, delimiter, afterLine, charset);
        if (!isSound) throw unclosedQuote(path, Number(line));
      }
      if (cells.some((cell) => cell.trim())) yield { line: Number(line), cells };
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const isLong = error.code === 'CSV_MAX_RECORD_SIZE';
    throw unclosedQuote(path, nextLine, isLong ? `within the limit of ${formatBytes(LIMITS.rowBytes)}` : undefined);
  }
}
