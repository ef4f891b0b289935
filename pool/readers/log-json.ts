// Both harnesses write their logs with Python, which spells a number that is not finite as NaN or Infinity.
import { LIMITS } from '../../core/config/limits.js';
import { type Fields, parseJson, parseObject } from '../../files/json.js';
import { readLines, readTextFile } from '../../files/text.js';
import { charsetFor, type ReadContext } from './context.js';

function withNulls(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  let isQuoted = false;
  return text.replace(/\\["\\]|"|NaN|-?Infinity/g, (found) => {
    if (found === '"') isQuoted = !isQuoted;
    return isQuoted || found === '"' ? found : 'null';
  });
}

export function parseLog(where: string, text: string): unknown {
  return parseJson(where, withNulls(text));
}

export function readLogText({ path, options }: ReadContext): Promise<string> {
  return readTextFile(path, LIMITS.jsonBytes, charsetFor(options));
}

export async function* readLogLines({ path, options }: ReadContext): AsyncGenerator<Fields> {
  let line = 0;
  for await (const text of readLines(path, undefined, charsetFor(options))) {
    line++;
    if (text.trim()) yield parseObject(`${path}, line ${line}`, withNulls(text));
  }
}
