// The numbers that a mask's file holds.

import { crc32 } from 'node:zlib';
import { decodeStored } from '../codec.js';
import { readPictureFile } from '../records.js';

export interface MaskValues {
  width: number;
  height: number;
  /** In colour, each is `0xRRGGBB`. */
  values: Uint8Array | Uint32Array;
  isColour: boolean;
}

const PNG_START = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1');
/** Places in a PNG's header. */
const [BIT_DEPTH, COLOUR_TYPE] = [24, 25];
const GREY_TYPE = 0;

/** A decoder gives a palette's colours. In a copy whose palette is the grey levels in order, they are the indices. */
function withPlainPalette(png: Buffer): Buffer {
  const parts: Buffer[] = [PNG_START];
  for (let at = PNG_START.length; at + 12 <= png.length; ) {
    const chunk = png.subarray(at, at + 12 + png.readUInt32BE(at));
    const type = chunk.toString('latin1', 4, 8);
    at += chunk.length;
    if (type === 'PLTE') {
      for (let i = 8; i < chunk.length - 4; i++) chunk[i] = (i - 8) / 3;
      chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
    }
    // It would make a class transparent.
    if (type !== 'tRNS') parts.push(chunk);
  }
  return Buffer.concat(parts);
}

/** Rejects with `UnreadableSample`. With `asColours`, greys and a palette's entries are colours too. */
export async function readMaskFile(path: string, asColours: boolean): Promise<MaskValues> {
  const bytes = await readPictureFile(path);
  const isPng = bytes.subarray(0, PNG_START.length).equals(PNG_START);
  // What is transparent is not painted, and so class 0.
  const decoded = await decodeStored(isPng && !asColours ? withPlainPalette(bytes) : bytes, { background: 0 });
  const { width, height } = decoded;
  const [data, stored] = 'values' in decoded ? [decoded.values, decoded.stored] : [decoded.data, decoded.channels];
  const [green, blue] = stored < 3 ? [0, 0] : [1, 2];
  let isColour = asColours;
  for (let at = 0; at < data.length && !isColour; at += stored)
    isColour = data[at] !== data[at + green] || data[at] !== data[at + blue];
  const isDeep = 'values' in decoded;
  const values = new (isColour || isDeep ? Uint32Array : Uint8Array)(width * height);
  if (isColour) {
    const shift = isDeep ? 8 : 0;
    for (let pixel = 0, at = 0; at < data.length; pixel++, at += stored)
      values[pixel] = ((data[at] >> shift) << 16) | ((data[at + green] >> shift) << 8) | (data[at + blue] >> shift);
  } else {
    // A decoder stretches 2 or 4 bits over 8. One bit is black and white either way.
    const isStretched = isPng && bytes[COLOUR_TYPE] === GREY_TYPE && [2, 4].includes(bytes[BIT_DEPTH]);
    const step = isStretched ? 255 / (2 ** bytes[BIT_DEPTH] - 1) : 1;
    for (let pixel = 0, at = 0; at < data.length; pixel++, at += stored) values[pixel] = data[at] / step;
  }
  return { width, height, values, isColour };
}

export function distinctValues({ values }: MaskValues): Set<number> {
  const seen = new Set<number>();
  for (let at = 0; at < values.length; at++) if (at === 0 || values[at] !== values[at - 1]) seen.add(values[at]);
  return seen;
}
