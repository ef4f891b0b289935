import { parse as parseYaml } from 'yaml';
import { UserError } from '../../core/errors.js';
import { MIB } from './bytes.js';
import { readTextFile } from './text.js';

const MAX_CLASS_NAMES_BYTES = 8 * MIB;

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isIndex(value: unknown): boolean {
  return (typeof value === 'string' || typeof value === 'number') && /^\d+$/.test(String(value).trim());
}

/** Keras gives a class as the pair of its WordNet id and its name. */
function nameOf(value: unknown): string | undefined {
  const parts: unknown[] = Array.isArray(value) ? value : [value];
  if (!parts.every((part) => typeof part === 'string' || typeof part === 'number')) return undefined;
  return parts.join(' ').trim() || undefined;
}

/** The names in index order, if the indices are 0, 1, 2, ... once each. */
function inIndexOrder(pairs: [index: unknown, name: unknown][]): unknown[] | undefined {
  const byIndex = new Map(pairs.map(([index, name]) => [Number(index), name]));
  return pairs.every((_, index) => byIndex.has(index)) ? pairs.map((_, index) => byIndex.get(index)) : undefined;
}

function parseStructured(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    try {
      // A printed Python list or dict, with its single quotes and bare keys, is YAML.
      return /^[[{]/.test(text) ? parseYaml(text, { logLevel: 'error', uniqueKeys: false }) : undefined;
    } catch {
      return undefined;
    }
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

function namesInLines(text: string): unknown[] {
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !/^#\s/.test(line));
  const numbered = lines.map((line) => /^(\d+)\s*[\s:,;]\s*(\S.*)$/.exec(line));
  const names = numbered.every((match) => match !== null)
    ? inIndexOrder(numbered.map((match) => [match[1], unquote(match[2])]))
    : undefined;
  return names ?? lines.map(unquote);
}

/** Class names in index order, from a text or JSON file. A WordNet id stays in front: `n01440764 tench`. */
export async function readClassNames(path: string): Promise<string[]> {
  const text = (await readTextFile(path, MAX_CLASS_NAMES_BYTES)).trim();
  const structured = /\.json$/i.test(path) || /^(\{.*\}|\[.*\])$/s.test(text);
  const values = structured && text ? namesInJson(path, parseStructured(text)) : namesInLines(text);
  if (values.length === 0) throw new UserError(`${path} holds no class names. List one a line, in output order.`);
  return values.map((value, index) => {
    const name = nameOf(value);
    if (name === undefined) throw new UserError(`${path} has no name for class ${index}. Give each class one text.`);
    return name;
  });
}
