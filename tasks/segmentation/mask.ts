// A class for each pixel, and the few kilobytes in which that is stored.

import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { z } from 'zod';
import { LIMITS } from '../../core/config/limits.js';
import type { Size } from '../../core/samples/geometry.js';
import { UserError } from '../../core/util/errors.js';

/** A pixel that is not judged: unlabelled, covered, or from outside the frame. */
export const IGNORED = 255;
/** Only in an answer: the model gave NaN, or a number that is no class. It is wrong whatever the truth. */
export const NO_CLASS = 254;
export const MOST_CLASSES = LIMITS.maskClasses;
/** More pixels would hardly move an IoU, and would cost time with each query and room for each sample. */
const MOST_PIXELS = 2 ** 19;

export interface Mask {
  width: number;
  height: number;
  /** Row by row. */
  classes: Uint8Array;
}

const side = z.number().int().min(1).max(65_535);

export const packedSchema = z.object({
  size: z.tuple([side, side]).refine(([width, height]) => width * height <= MOST_PIXELS),
  /** Each run of equal pixels as its value and its length in LEB128; deflated, in base64. */
  runs: z.string(),
});

export type PackedMask = z.output<typeof packedSchema>;

/** The size at which a sample of this size is judged. */
export function judgedSize([width, height]: Size): Size {
  const scale = Math.min(1, Math.sqrt(MOST_PIXELS / (width * height)));
  return [Math.max(1, Math.floor(width * scale)), Math.max(1, Math.floor(height * scale))];
}

/** Each pixel takes the class under its centre. */
export function resizedMask(mask: Mask, [width, height]: Size): Mask {
  if (mask.width === width && mask.height === height) return mask;
  const columns = Int32Array.from({ length: width }, (_, x) => ((x + 0.5) * mask.width) / width);
  const classes = new Uint8Array(width * height);
  for (let y = 0, at = 0; y < height; y++) {
    const row = Math.floor(((y + 0.5) * mask.height) / height) * mask.width;
    for (let x = 0; x < width; x++) classes[at++] = mask.classes[row + columns[x]];
  }
  return { width, height, classes };
}

/** How many pixels have each of the 256 values. */
export function areasOf({ classes }: Mask): Uint32Array {
  const areas = new Uint32Array(256);
  for (let at = 0; at < classes.length; at++) areas[classes[at]]++;
  return areas;
}

/** At its judged size. */
export function packMask(mask: Mask): PackedMask {
  const size = judgedSize([mask.width, mask.height]);
  const { classes } = resizedMask(mask, size);
  const bytes: number[] = [];
  for (let start = 0, end = 1; start < classes.length; start = end++) {
    while (end < classes.length && classes[end] === classes[start]) end++;
    bytes.push(classes[start]);
    let length = end - start;
    for (; length > 127; length >>= 7) bytes.push(128 | (length & 127));
    bytes.push(length);
  }
  return { size, runs: deflateRawSync(Uint8Array.from(bytes)).toString('base64') };
}

const damaged = (): UserError =>
  new UserError('A stored mask is damaged. If it is of a collection, export that again.');

function inflated(runs: string, pixels: number): Buffer {
  try {
    return inflateRawSync(Buffer.from(runs, 'base64'), { maxOutputLength: 2 * pixels });
  } catch {
    throw damaged();
  }
}

/** With `table`, each stored value is a place in it, and one that is not is ignored. */
export function unpackMask({ size: [width, height], runs }: PackedMask, table?: number[]): Mask {
  const classes = new Uint8Array(width * height);
  const bytes = inflated(runs, classes.length);
  let filled = 0;
  for (let at = 0; at < bytes.length; ) {
    const value = bytes[at++];
    let length = 0;
    for (let shift = 0, byte = 128; byte > 127; shift += 7) {
      byte = bytes[at++];
      length |= (byte & 127) << shift;
    }
    classes.fill(table ? (table[value] ?? IGNORED) : value, filled, filled + length);
    filled += length;
  }
  if (filled !== classes.length) throw damaged();
  return { width, height, classes };
}
