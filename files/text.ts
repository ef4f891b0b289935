import { formatBytes, LIMITS } from '../core/config/limits.js';
import { UserError } from '../core/util/errors.js';
import { checkUnpackedSize, readChunks, readHead } from './bytes.js';
import { CHARSET_EXAMPLES, type Charset, decoderOf } from './charset.js';

/** Zip, which .xlsx and .ods are, and the older .xls. */
const WORKBOOK_STARTS = ['504b0304', 'd0cf11e0'];

function fixFor(charset?: Charset): string {
  if (!charset) return 'Save it as UTF-8.';
  return `Save it as UTF-8, or name its encoding in ${charset.setting}, such as ${CHARSET_EXAMPLES}.`;
}

/** A decoder does not say where it failed, so the bytes after the `sound` ones are given to it one by one. */
async function undecodable(path: string, maxBytes: number, sound: number, charset?: Charset): Promise<UserError> {
  const decoder = decoderOf(charset);
  let [line, left, last] = [1, sound, ''];
  const take = (bytes: Uint8Array): void => {
    const text = last + decoder.decode(bytes, { stream: true });
    line += text.split(/\r\n?|\n/).length - 1 - last.length;
    last = text.endsWith('\r') ? '\r' : '';
  };
  try {
    for await (const chunk of readChunks(path, maxBytes)) {
      take(chunk.subarray(0, left));
      for (let at = left; at < chunk.length; at++) take(chunk.subarray(at, at + 1));
      left = Math.max(0, left - chunk.length);
    }
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  return new UserError(`${path}, line ${line}: the text is not valid ${charset?.name ?? 'UTF-8'}. ${fixFor(charset)}`);
}

/** Streams decoded text with no byte-order mark and `\n` for every kind of line end. */
async function* readText(path: string, maxBytes: number, charset?: Charset): AsyncGenerator<string> {
  const head = await readHead(readChunks(path, maxBytes), 4);
  if (WORKBOOK_STARTS.includes(head.toString('hex', 0, 4))) {
    throw new UserError(`${path} is a spreadsheet or a zip archive, not a text file. Save it as CSV, or unpack it.`);
  }
  const decoder = decoderOf(charset);
  let [sound, afterReturn] = [0, false];
  const decode = async (chunk?: Buffer): Promise<string> => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw await undecodable(path, maxBytes, sound, charset);
    }
  };
  for await (const chunk of readChunks(path, maxBytes)) {
    const text = await decode(chunk);
    sound += chunk.length;
    if (text.includes('\0')) {
      throw new UserError(
        `${path} is not a text file in ${charset?.name ?? 'UTF-8'}: it holds zero bytes. ${fixFor(charset)}`,
      );
    }
    yield (afterReturn && text.startsWith('\n') ? text.slice(1) : text).replace(/\r\n?/g, '\n');
    afterReturn = text.endsWith('\r');
  }
  yield await decode();
}

/** Reads a whole text file. Line ends become `\n`. */
export async function readTextFile(path: string, maxBytes: number, charset?: Charset): Promise<string> {
  await checkUnpackedSize(path, maxBytes);
  let text = '';
  for await (const piece of readText(path, maxBytes, charset)) text += piece;
  return text;
}

/** Streams the lines of a text file many at a time, empty ones included, without their ends. */
export async function* readLineBatches(path: string, maxBytes: number, charset?: Charset): AsyncGenerator<string[]> {
  let unfinished = '';
  let finished = 0;
  for await (const piece of readText(path, maxBytes, charset)) {
    const lines = piece.split('\n');
    lines[0] = unfinished + lines[0];
    // A piece is far shorter than the limit, so only the line that it continues can pass it.
    if (lines[0].length > LIMITS.rowBytes) {
      throw new UserError(
        `${path}, line ${finished + 1}: longer than the limit of ${formatBytes(LIMITS.rowBytes)}. ` +
          'Put each row on a line of its own.',
      );
    }
    unfinished = lines.pop() ?? '';
    finished += lines.length;
    yield lines;
  }
  if (unfinished) yield [unfinished];
}

export async function* readLines(
  path: string,
  maxBytes: number = LIMITS.streamedBytes,
  charset?: Charset,
): AsyncGenerator<string> {
  for await (const lines of readLineBatches(path, maxBytes, charset)) yield* lines;
}
