import { LIMITS } from '../core/config/limits.js';
import { UserError } from '../core/util/errors.js';
import type { Charset } from './charset.js';
import { isObject, parseJson } from './json.js';
import { cleanLabel } from './labels.js';
import { splitLine } from './tables/cells.js';
import { foldHeader } from './tables/columns.js';
import { DELIMITERS, MAX_TITLE_LINES } from './tables/stream.js';
import { readTextFile } from './text.js';
import { quote } from './wording.js';

const HEADING = /^(labels?|class(es)?|(class|label|category)?names?|category|categories)$/;
/** Headings that are also the names of classes, such as the fields of a form. */
const ALSO_A_CLASS = /^(label|class|name|category)$/;
const JSON_FIX = 'Write it as JSON, with double quotes, or use a .txt file with one name a line.';

function isIndex(value: unknown): boolean {
  return (typeof value === 'string' || typeof value === 'number') && /^\d+$/.test(String(value).trim());
}

/** Keras gives a class as the pair of its WordNet id and its name. */
function nameOf(value: unknown): string | undefined {
  const parts: unknown[] = Array.isArray(value) ? value : [value];
  if (!parts.every((part) => typeof part === 'string' || typeof part === 'number')) return undefined;
  return parts.join(' ').trim().normalize('NFC') || undefined;
}

/** The names in index order, if the indices are 0, 1, 2, ... once each. */
function inIndexOrder(pairs: [index: unknown, name: unknown][]): unknown[] | undefined {
  const byIndex = new Map(pairs.map(([index, name]) => [Number(index), name]));
  return pairs.every((_, index) => byIndex.has(index)) ? pairs.map((_, index) => byIndex.get(index)) : undefined;
}

function namesInJson(path: string, json: unknown): unknown[] {
  if (!isObject(json) && !Array.isArray(json)) {
    throw new UserError(`${path} is not a valid JSON list or object. ${JSON_FIX}`);
  }
  const content = Array.isArray(json) ? json : ([json.id2label, json.label2id].find(isObject) ?? json);
  if (Array.isArray(content)) return content;
  const entries = Object.entries(content);
  const indexFirst = entries.every(([key]) => isIndex(key));
  const nameFirst = entries.every(([, value]) => isIndex(value));
  if (!indexFirst && !nameFirst) {
    throw new UserError(
      `${path} holds no class names. Give a list of names, a map between index and name, or a config with id2label.`,
    );
  }
  const reversed = nameFirst ? inIndexOrder(entries.map(([name, index]) => [index, name])) : undefined;
  // Where both sides are digits, as in Keras's {"0": 0, "1": 1, "10": 2}, the JSON numbers are the indices.
  if (reversed && entries.every(([, value]) => typeof value === 'number')) return reversed;
  const names = (indexFirst ? inIndexOrder(entries) : undefined) ?? reversed;
  if (names) return names;
  throw new UserError(`${path} skips or repeats a class index. Number the classes from 0 to ${entries.length - 1}.`);
}

/** A spreadsheet quotes a cell that has a comma in it. */
function unquote(text: string): string {
  return /^"(.*)"$/.exec(text)?.[1].replaceAll('""', '"') ?? text;
}

/** The names beside a column of indices, below any title and header. */
function namesByIndex(rows: string[][], joint: string): unknown[] | undefined {
  for (const place of [0, -1, 1]) {
    const indexIn = (cells: string[]): string => (cells.length > 1 ? cleanLabel(cells.at(place) ?? '') : '');
    const top = rows.findLastIndex((cells) => !isIndex(indexIn(cells))) + 1;
    // Among plain names, the last one may just happen to start with a number.
    if (top > MAX_TITLE_LINES || rows.length - top < (top > 0 ? 2 : 1)) continue;
    const header = (rows[top - 1] ?? []).map(foldHeader);
    const named = header.findIndex((name, column) => HEADING.test(name) && !isIndex(rows[top][column]));
    // Without a header, further cells are the rest of a name that has commas in it.
    const nameIn = (cells: string[]): string =>
      header.length > 2 && named >= 0 ? cells[named] : cells.toSpliced(place, 1).join(joint);
    const names = inIndexOrder(rows.slice(top).map((cells) => [indexIn(cells), nameIn(cells)]));
    if (names) return names;
  }
  return undefined;
}

/** The lines that are not empty, without the empty cells with which a spreadsheet pads a row. */
function filledLines(text: string): string[] {
  const lines = text.split('\n').map((line) => line.trim());
  // Where nothing is padded, a lone comma is a class, as it is for a model that reads characters.
  const isPadded = lines.some((line) => line.length > 1 && /[,;]$/.test(line));
  return lines.map((line) => (isPadded ? line.replace(/(?<![\s,;])[\s,;]+$/, '') : line)).filter(Boolean);
}

function withoutHeading(path: string, names: string[]): string[] {
  const first = foldHeader(names[0] ?? '');
  const isComment = /^#\s/.test(names[0] ?? '');
  if (!isComment && !HEADING.test(first)) return names;
  if (!isComment && (!ALSO_A_CLASS.test(first) || /\.[ct]sv(\.gz)?$/i.test(path))) return names.slice(1);
  throw new UserError(
    `${path} starts with ${quote(names[0])}, which may be a heading or class 0. ` +
      'Remove that line, or put its index before each name.',
  );
}

function namesInLines(path: string, text: string): unknown[] {
  const filled = filledLines(text);
  const lines = filled.filter((line) => /[^\s,;]/.test(line));
  for (const delimiter of DELIMITERS) {
    const rows = lines.map((line) => splitLine(line, delimiter));
    const names = namesByIndex(rows, delimiter === ',' ? ', ' : ' ');
    if (names) return names;
  }
  if (lines.filter((line) => /^\d+ *[,;\t|] *\D/.test(line)).length > lines.length / 2) {
    throw new UserError(
      `${path} is a table of indices and names that skips or repeats an index, or ends in another line. ` +
        'Number the classes from 0, with one a line.',
    );
  }
  const numbered = lines.map((line) => /^(\d+)\s*[\s:]\s*(\S.*)$/.exec(line)?.slice(1).map(unquote) ?? []);
  return namesByIndex(numbered, ' ') ?? withoutHeading(path, filled.map(unquote));
}

/** Class names in index order, from a text or JSON file. A WordNet id stays in front: `n01440764 tench`. */
export async function readClassNames(path: string, charset?: Charset): Promise<string[]> {
  const text = (await readTextFile(path, LIMITS.classNamesBytes, charset)).trim();
  const structured = /\.json$/i.test(path) || /^(\{.*\}|\[.*\])$/s.test(text);
  const values = structured && text ? namesInJson(path, parseJson(path, text, JSON_FIX)) : namesInLines(path, text);
  if (values.length === 0) throw new UserError(`${path} holds no class names. List one a line, in output order.`);
  return values.map((value, index) => {
    const name = nameOf(value);
    if (name === undefined) throw new UserError(`${path} has no name for class ${index}. Give each class one text.`);
    return name;
  });
}
