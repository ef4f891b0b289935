import { checkCount, LIMITS } from '../core/config/limits.js';
import { messageOf, OtherTask, UserError } from '../core/util/errors.js';
import type { Charset } from './charset.js';
import { readLines, readTextFile } from './text.js';
import { quote } from './wording.js';

export type Fields = Record<string, unknown>;
export type JsonRow = { line: number; fields: Fields };

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isJsonLines(path: string): boolean {
  return /\.(jsonl|ndjson)(\.gz)?$/i.test(path);
}

/** Where the string that opens at `start` closes, or the text's end. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let escapes = 0;
    while (text.charCodeAt(end - 1 - escapes) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return end;
  }
  return text.length;
}

/** Judged on the text, before anything is built: code that walks a deeper value would run out of stack. */
function checkDepth(where: string, text: string): void {
  let depth = 0;
  for (let at = 0; at < text.length && depth <= LIMITS.jsonDepth; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === OPEN_LIST || code === OPEN_OBJECT) depth++;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
  }
  checkCount(where, depth, LIMITS.jsonDepth, 'levels of nesting', 'Check that it is the right file.');
}

export function parseJson(
  where: string,
  text: string,
  fix = 'Correct it; if it is truncated, copy it again.',
): unknown {
  checkDepth(where, text);
  try {
    return JSON.parse(text);
  } catch (error) {
    const cause = messageOf(error).replace(/\s+/g, ' ');
    const advice = /NaN|Infinity/.test(cause) ? 'JSON has no NaN or Infinity: write null instead.' : fix;
    throw new UserError(`${where} is not valid JSON (${cause}). ${advice}`);
  }
}

export async function readJson(
  path: string,
  maxBytes: number = LIMITS.jsonBytes,
  fix?: string,
  charset?: Charset,
): Promise<unknown> {
  return parseJson(path, await readTextFile(path, maxBytes, charset), fix);
}

/** For rows of data: a whole number too long for a double, such as a post's id, becomes a text and keeps its digits. */
export function withExactIds(text: string): string {
  if (!/\d{16}/.test(text)) return text;
  const finder = /"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;
  let [result, copied] = ['', 0];
  for (let match = finder.exec(text); match; match = finder.exec(text)) {
    if (match[0] === '"') finder.lastIndex = endOfString(text, match.index) + 1;
    else if (!Number.isSafeInteger(Number(match[0]))) {
      [result, copied] = [`${result}${text.slice(copied, match.index)}"${match[0]}"`, finder.lastIndex];
    }
  }
  return result + text.slice(copied);
}

export function parseObject(where: string, text: string): Fields {
  const fix = 'Each line must be one JSON object; if the file is truncated, copy it again.';
  const value = parseJson(where, text.trim(), fix);
  if (isObject(value)) return value;
  throw new UserError(`${where}: ${fix}`);
}

/** Streams rows of data with their line numbers. Empty lines are left out. */
export async function* readJsonLines(path: string, maxBytes?: number, charset?: Charset): AsyncGenerator<JsonRow> {
  let line = 0;
  for await (const text of readLines(path, maxBytes, charset)) {
    line++;
    if (text.trim()) yield { line, fields: parseObject(`${path}, line ${line}`, withExactIds(text)) };
  }
}

/** A value of a JSON or Parquet row, as the text that a CSV file would hold. */
export function cellOf(value: unknown, where: string, column: string): string {
  if (value instanceof Date) return value.toJSON() ?? '';
  if (value instanceof Uint8Array) return Buffer.from(value).toString().trim();
  if (value === null || typeof value !== 'object') return String(value ?? '').trim();
  const problem = `${where}: ${quote(column)} holds a list or an object. Give one text or number`;
  if (!Array.isArray(value) || !/label|class|categor|target/i.test(column)) throw new UserError(`${problem}.`);
  throw new OtherTask('multi-label', `${problem}, or set "task: multi-label".`);
}

/** How to read a column's values. */
export const cellReaderOf = (column: { mayHoldLists?: boolean }): typeof cellOf =>
  column.mayHoldLists ? listCellOf : cellOf;

/** As `cellOf`, with a list of such values as JSON. */
export function listCellOf(value: unknown, where: string, column: string): string {
  if (!Array.isArray(value) || value.some(Array.isArray)) return cellOf(value, where, column);
  return JSON.stringify(value.map((item) => cellOf(item, where, column)));
}
