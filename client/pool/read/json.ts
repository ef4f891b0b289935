import { messageOf, UserError } from '../../../core/errors.js';
import { GIB, MIB } from '../../../domains/files/bytes.js';
import { nullForNonNumbers, parseObject } from '../../../domains/files/table.js';
import { readLines, readTextFile } from '../../../domains/files/text.js';

export type Fields = Record<string, unknown>;

/** Just under the longest text that Node can hold. */
export const MAX_JSON_BYTES = 500 * MIB;
export const MAX_FILE_BYTES = 4 * GIB;

export function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}

export function parseJson(where: string, text: string): unknown {
  try {
    return JSON.parse(nullForNonNumbers(text));
  } catch (error) {
    throw new UserError(`${where} is not valid JSON (${messageOf(error)}). If it is truncated, copy it again.`);
  }
}

export async function readJson(path: string): Promise<unknown> {
  return parseJson(path, await readTextFile(path, MAX_JSON_BYTES));
}

export async function* jsonLines(path: string): AsyncGenerator<{ line: number; fields: Fields }> {
  let line = 0;
  for await (const text of readLines(path, MAX_FILE_BYTES)) {
    line++;
    if (text.trim()) yield { line, fields: parseObject(`${path}, line ${line}`, text.trim()) as Fields };
  }
}

/** The fields by which benchmarks say what a sample is about, as tags such as `subject:anatomy`. */
export function topicTags(fields: Fields): string[] {
  return ['subject', 'category', 'topic', 'domain', 'type', 'level', 'difficulty', 'language'].flatMap((key) => {
    const value = fields[key];
    return typeof value === 'number' || (typeof value === 'string' && value && value.length <= 80)
      ? `${key}:${value}`
      : [];
  });
}
