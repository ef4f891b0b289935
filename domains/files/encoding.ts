import { isUtf8 } from 'node:buffer';
import { UserError } from '../../core/errors.js';
import { readChunks } from './bytes.js';

/** A Western word has at most a few accents in a row, and other scripts have little else. */
const LONGEST_WESTERN_RUN = 3;
/** Windows-1252 text seldom spells a UTF-8 character by chance. */
const CHANCE_SHARE = 0.1;
const SAVE_AS_UTF8 = 'Save the whole file as UTF-8.';

export function utf16Order(head: Buffer): string | undefined {
  if (head[0] === 0xff && head[1] === 0xfe) return 'utf-16le';
  if (head[0] === 0xfe && head[1] === 0xff) return 'utf-16be';
  // Without a byte-order mark, the zero high bytes of Latin letters give it away.
  const zeros = [0, 0];
  for (const [index, byte] of head.entries()) if (byte === 0) zeros[index % 2]++;
  if (Math.abs(zeros[0] - zeros[1]) <= head.length / 4) return undefined;
  return zeros[1] > zeros[0] ? 'utf-16le' : 'utf-16be';
}

/** The file in pieces that cut no character in two, as they end in an ASCII one wherever there is any. */
async function* wholeCharacters(path: string, maxBytes: number): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of readChunks(path, maxBytes)) {
    const bytes = Buffer.concat([rest, chunk]);
    const last = bytes.findLastIndex((byte) => byte < 0x80);
    const end =
      last >= 0
        ? last + 1
        : Math.max(
            bytes.length - 4,
            bytes.findLastIndex((byte) => byte >= 0xc0),
          );
    yield bytes.subarray(0, end);
    rest = bytes.subarray(end);
  }
  yield rest;
}

async function isAllUtf8(path: string, maxBytes: number): Promise<boolean> {
  for await (const bytes of wholeCharacters(path, maxBytes)) if (!isUtf8(bytes)) return false;
  return true;
}

/** Sorts the runs of bytes above ASCII by what they look like. */
async function surveyRuns(path: string, maxBytes: number) {
  const found = { utf8: 0, western: 0, foreign: 0, firstOtherLine: 0 };
  let line = 1;
  for await (const bytes of wholeCharacters(path, maxBytes)) {
    for (const { 0: run, index } of bytes.toString('latin1').matchAll(/[\x80-\xff]+|\r\n?|\n/g)) {
      if (run < '\x80') line++;
      else if (isUtf8(bytes.subarray(index, index + run.length))) found.utf8++;
      else {
        found[run.length > LONGEST_WESTERN_RUN ? 'foreign' : 'western'] += run.length;
        found.firstOtherLine ||= line;
      }
    }
  }
  return found;
}

/** UTF-8 or Windows-1252, judged on the whole file: the only accent may be on its last line. */
export async function eightBitEncoding(path: string, maxBytes: number): Promise<string> {
  if (await isAllUtf8(path, maxBytes)) return 'utf-8';
  const { utf8, western, foreign, firstOtherLine } = await surveyRuns(path, maxBytes);
  const where = `${path}, line ${firstOtherLine}`;
  if (foreign > western)
    throw new UserError(`${where}: the encoding is neither UTF-8 nor Windows-1252. ${SAVE_AS_UTF8}`);
  if (utf8 <= CHANCE_SHARE * western) return 'windows-1252';
  throw new UserError(`${where}: the encoding is not UTF-8 here, as it is elsewhere in the file. ${SAVE_AS_UTF8}`);
}
