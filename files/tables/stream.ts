import { LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import type { Charset } from '../charset.js';
import { cellReaderOf, isJsonLines, readJsonLines } from '../json.js';
import { readLines } from '../text.js';
import { quote } from '../wording.js';
import { readCells, splitLine, type TableRow } from './cells.js';
import { type Column, findColumn, foldHeader, hasColumn, requireColumn } from './columns.js';

export const MAX_TITLE_LINES = 50;
export const DELIMITERS = [',', '\t', ';', '|'];

/**
 * Streams the given columns of a CSV, TSV or JSONL file, in that order and trimmed. A missing cell is empty, and
 * empty rows are left out. `givenNames` are the columns of a file that has no header.
 */
export function readTable(
  path: string,
  columns: readonly Column[],
  givenNames?: string[],
  charset?: Charset,
): AsyncGenerator<TableRow> {
  return isJsonLines(path) ? readObjects(path, columns, charset) : readDelimited(path, columns, givenNames, charset);
}

/** All the names of the header in which `readTable` would look for these columns; in JSONL, the first row's keys. */
export async function readColumnNames(
  path: string,
  columns: readonly Column[],
  givenNames?: string[],
  charset?: Charset,
): Promise<string[]> {
  if (!isJsonLines(path)) return (await findHeader(path, columns, givenNames, charset)).names;
  for await (const { fields } of readJsonLines(path, LIMITS.streamedBytes, charset)) return Object.keys(fields);
  throw emptyJsonLines(path);
}

interface Header {
  line: number;
  delimiter: string;
  names: string[];
}

/** Without a header, a title ends in an empty line and has one cell a line. Any other line may be a damaged row. */
function titleLength(above: string[], delimiter: string): number {
  const filled = above.map((text) => splitLine(text, delimiter).filter(Boolean).length);
  const row = filled.findIndex((cells) => cells > 1);
  return (row < 0 ? filled : filled.slice(0, row)).lastIndexOf(0) + 1;
}

/** The header is the first line that some delimiter splits into the wanted names; failing that, the nearest miss. */
async function findHeader(
  path: string,
  columns: readonly Column[],
  givenNames?: string[],
  charset?: Charset,
): Promise<Header> {
  let best: { header: Header; found: number } | undefined;
  /** For each delimiter, the lines that it cuts into as many cells as there are given names. */
  const fitting = new Map<string, number[]>();
  const lines: string[] = [];
  for await (const text of readLines(path, LIMITS.streamedBytes, charset)) {
    const line = lines.push(text);
    if (line > MAX_TITLE_LINES + 1) break;
    if (!text.trim()) continue;
    for (const delimiter of DELIMITERS) {
      const names = splitLine(text, delimiter);
      const header = { line, delimiter, names };
      const found = columns.filter((column) => hasColumn(names, column)).length;
      if (found === columns.length) return header;
      if ([names.length, names.findLastIndex(Boolean) + 1].includes(givenNames?.length ?? -1))
        fitting.set(delimiter, [...(fitting.get(delimiter) ?? []), line]);
      if (!best || (found - best.found || names.length - best.header.names.length) > 0) best = { header, found };
    }
  }
  if (!best) throw new UserError(`${path} is empty. It needs a header and at least one row.`);
  // A sentence may have just the right number of commas, but hardly of tabs.
  const [given] = [...fitting].sort(([a, x], [b, y]) => y.length - x.length || Number(b === '\t') - Number(a === '\t'));
  if (!given || !givenNames) return best.header;
  const [delimiter, [firstRow]] = given;
  return { line: titleLength(lines.slice(0, firstRow - 1), delimiter), delimiter, names: givenNames };
}

async function* readDelimited(
  path: string,
  columns: readonly Column[],
  givenNames?: string[],
  charset?: Charset,
): AsyncGenerator<TableRow> {
  const header = await findHeader(path, columns, givenNames, charset);
  const positions = columns.map((column) => requireColumn(path, header.names, column));
  // Files that were joined end to end repeat their header. With one column, the same word may as well be a value.
  const canRepeat = header.names !== givenNames && header.names.filter(Boolean).length > 1;
  const folded = header.names.map(foldHeader);
  for await (const { line, cells: all } of readCells(path, header.delimiter, header.line, charset)) {
    if (all.slice(header.names.length).some(Boolean)) {
      throw new UserError(
        `${path}, line ${line}: ${all.length} cells under a header of ${header.names.length}. ` +
          `Put double quotes around a value that contains ${quote(header.delimiter)}.`,
      );
    }
    if (canRepeat && folded.every((name, column) => name === foldHeader(all[column] ?? ''))) continue;
    yield { line, cells: positions.map((position) => all[position]?.trim() ?? '') };
  }
}

function emptyJsonLines(path: string): UserError {
  return new UserError(`${path} is empty. It needs one JSON object on each line.`);
}

async function* readObjects(path: string, columns: readonly Column[], charset?: Charset): AsyncGenerator<TableRow> {
  const seen = new Set<Column>();
  let firstKeys: string[] | undefined;
  for await (const { line, fields } of readJsonLines(path, LIMITS.streamedBytes, charset)) {
    const keys = Object.keys(fields);
    firstKeys ??= keys;
    const cells = columns.map((column) => {
      const index = findColumn(keys, column);
      if (index === undefined) return '';
      seen.add(column);
      return cellReaderOf(column)(fields[keys[index]], `${path}, line ${line}`, keys[index]);
    });
    yield { line, cells };
  }
  if (!firstKeys) throw emptyJsonLines(path);
  // JSONL has no header, and any one row may lack a key: a column is missing only if no row has it.
  for (const column of columns) if (!seen.has(column)) requireColumn(path, firstKeys, column);
}
