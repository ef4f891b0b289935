import { UserError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { splitLine } from './cells.js';
import type { Charset } from './charset.js';
import { foldHeader } from './columns.js';
import { isObject, parseJson } from './json.js';
import { cleanLabel } from './labels.js';
import { DELIMITERS, MAX_TITLE_LINES } from './table.js';
import { readTextFile } from './text.js';
import { parseYaml } from './yaml.js';

const HEADING = /^(labels?|class(es)?|(class|label|category)?names?|category|categories)$/;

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

/** A printed Python list or dict, with its single quotes and bare keys, is YAML. */
function parseStructured(path: string, text: string): unknown {
  try {
    return parseJson(path, text, 'Mend it, or use a .txt file with one name a line.');
  } catch (error) {
    if (!/^(\{\s*\d|[[{]\s*')/.test(text)) throw error;
    return parseYaml(path, text, true);
  }
}

function namesInJson(path: string, json: unknown): unknown[] {
  if (!isObject(json) && !Array.isArray(json)) {
    throw new UserError(
      `${path} is not a valid JSON list or object. Mend it, or use a .txt file with one name a line.`,
    );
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

function namesInLines(text: string): unknown[] {
  const lines = text
    .split('\n')
    // A spreadsheet pads a row with empty cells.
    .map((line) => line.replace(/(?<![\s,;])[\s,;]+$/, '').trim())
    .filter((line) => line && !/^(#\s|```)/.test(line));
  for (const delimiter of DELIMITERS) {
    const rows = lines.map((line) => splitLine(line, delimiter));
    const names = namesByIndex(rows, delimiter === ',' ? ', ' : ' ');
    if (names) return names;
  }
  const numbered = lines.map((line) => /^(\d+)\s*[\s:]\s*(\S.*)$/.exec(line)?.slice(1).map(unquote) ?? []);
  const names = lines.map(unquote);
  return namesByIndex(numbered, ' ') ?? names.slice(Number(HEADING.test(foldHeader(names[0] ?? ''))));
}

/** Class names in index order, from a text or JSON file. A WordNet id stays in front: `n01440764 tench`. */
export async function readClassNames(path: string, charset?: Charset): Promise<string[]> {
  const text = (await readTextFile(path, LIMITS.classNamesBytes, charset)).trim();
  const structured = /\.json$/i.test(path) || /^(\{.*\}|\[.*\])$/s.test(text);
  const values = structured && text ? namesInJson(path, parseStructured(path, text)) : namesInLines(text);
  if (values.length === 0) throw new UserError(`${path} holds no class names. List one a line, in output order.`);
  return values.map((value, index) => {
    const name = nameOf(value);
    if (name === undefined) throw new UserError(`${path} has no name for class ${index}. Give each class one text.`);
    return name;
  });
}
