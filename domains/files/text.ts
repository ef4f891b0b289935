import { isAscii } from 'node:buffer';
import { UserError } from '../../core/errors.js';
import { formatBytes, LIMITS } from '../../core/limits.js';
import { checkUnpackedSize, readChunks, readHead } from './bytes.js';
import { eightBitEncoding, utf16Order } from './encoding.js';

/** Zip, which .xlsx and .ods are, and the older .xls. */
const WORKBOOK_STARTS = ['504b0304', 'd0cf11e0'];

function notText(path: string): UserError {
  return new UserError(`${path} is not a text file. Check the path, or save the file as plain text (UTF-8).`);
}

/** Streams decoded text with no byte-order mark and `\n` for every kind of line end. */
async function* readText(path: string, maxBytes: number): AsyncGenerator<string> {
  const head = await readHead(readChunks(path, maxBytes), 1024);
  if (WORKBOOK_STARTS.includes(head.toString('hex', 0, 4))) {
    throw new UserError(`${path} is a spreadsheet or a zip archive, not a text file. Save it as CSV, or unpack it.`);
  }
  const utf16 = utf16Order(head);
  let decoder = utf16 ? new TextDecoder(utf16) : undefined;
  let afterReturn = false;
  for await (const chunk of readChunks(path, maxBytes)) {
    if (!utf16 && chunk.includes(0)) throw notText(path);
    // Telling the encoding takes a pass of its own, which a file of plain ASCII never needs.
    if (!decoder && !isAscii(chunk)) decoder = new TextDecoder(await eightBitEncoding(path, maxBytes));
    const text = decoder?.decode(chunk, { stream: true }) ?? chunk.toString('latin1');
    if (utf16 && text.includes('\0')) throw notText(path);
    yield (afterReturn && text.startsWith('\n') ? text.slice(1) : text).replace(/\r\n?/g, '\n');
    afterReturn = text.endsWith('\r');
  }
  yield decoder?.decode() ?? '';
}

/** Reads a whole text file in UTF-8, UTF-16 or Windows-1252. Line ends become `\n`. */
export async function readTextFile(path: string, maxBytes: number): Promise<string> {
  await checkUnpackedSize(path, maxBytes);
  let text = '';
  for await (const piece of readText(path, maxBytes)) text += piece;
  return text;
}

/** Streams the lines of a text file many at a time, empty ones included, without their ends. */
export async function* readLineBatches(path: string, maxBytes: number): AsyncGenerator<string[]> {
  let unfinished = '';
  let finished = 0;
  for await (const piece of readText(path, maxBytes)) {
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

export async function* readLines(path: string, maxBytes: number = LIMITS.streamedBytes): AsyncGenerator<string> {
  for await (const lines of readLineBatches(path, maxBytes)) yield* lines;
}
