import { UserError } from '../../core/errors.js';
import { formatBytes, MIB, readChunks, readHead } from './bytes.js';

export const MAX_LINE_LENGTH = MIB;

function utf16Order(head: Buffer): string | undefined {
  if (head[0] === 0xff && head[1] === 0xfe) return 'utf-16le';
  if (head[0] === 0xfe && head[1] === 0xff) return 'utf-16be';
  // Without a byte-order mark, the zero high bytes of Latin letters give it away.
  const zeros = [0, 0];
  for (const [index, byte] of head.entries()) if (byte === 0) zeros[index % 2]++;
  if (Math.abs(zeros[0] - zeros[1]) <= head.length / 4) return undefined;
  return zeros[1] > zeros[0] ? 'utf-16le' : 'utf-16be';
}

/** Looks at the whole file: the only accent in a Windows-1252 file may be on its last line. */
async function detectEncoding(path: string, maxBytes: number): Promise<string> {
  const head = await readHead(readChunks(path, maxBytes), 1024);
  const utf16 = utf16Order(head);
  if (utf16) return utf16;
  if (head[0] === 0xef && head[1] === 0xbb && head[2] === 0xbf) return 'utf-8';
  const strict = new TextDecoder('utf-8', { fatal: true });
  const accepts = (chunk?: Buffer): boolean => {
    try {
      strict.decode(chunk, { stream: chunk !== undefined });
      return true;
    } catch {
      return false;
    }
  };
  for await (const chunk of readChunks(path, maxBytes)) {
    if (!accepts(chunk)) return 'windows-1252';
    if (chunk.includes(0)) throw notText(path);
  }
  return accepts() ? 'utf-8' : 'windows-1252';
}

function notText(path: string): UserError {
  return new UserError(`${path} is not a text file. Check the path, or save the file as plain text (UTF-8).`);
}

/** Streams decoded text with no byte-order mark and `\n` for every kind of line end. */
async function* readText(path: string, maxBytes: number): AsyncGenerator<string> {
  const decoder = new TextDecoder(await detectEncoding(path, maxBytes));
  let afterReturn = false;
  for await (const chunk of readChunks(path, maxBytes)) {
    const text = decoder.decode(chunk, { stream: true });
    if (text.includes('\0')) throw notText(path);
    yield (afterReturn && text.startsWith('\n') ? text.slice(1) : text).replace(/\r\n?/g, '\n');
    afterReturn = text.endsWith('\r');
  }
  yield decoder.decode();
}

/** Reads a small text file in UTF-8, UTF-16 or Windows-1252. Line ends become `\n`. */
export async function readTextFile(path: string, maxBytes: number): Promise<string> {
  let text = '';
  for await (const piece of readText(path, maxBytes)) text += piece;
  return text;
}

/** Streams the lines of a text file, empty ones included, without their ends. */
export async function* readLines(path: string, maxBytes: number): AsyncGenerator<string> {
  let unfinished = '';
  let finished = 0;
  for await (const piece of readText(path, maxBytes)) {
    const lines = (unfinished + piece).split('\n');
    const long = lines.findIndex((line) => line.length > MAX_LINE_LENGTH);
    if (long >= 0) {
      throw new UserError(
        `${path}, line ${finished + long + 1}: longer than the limit of ${formatBytes(MAX_LINE_LENGTH)}. ` +
          'Put each row on a line of its own.',
      );
    }
    unfinished = lines.pop() ?? '';
    finished += lines.length;
    yield* lines;
  }
  if (unfinished) yield unfinished;
}
