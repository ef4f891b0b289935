import { encodePng } from '../../domains/image/read/codec.js';
import type { MaskValues } from '../../domains/image/read/masks/mask-file.js';
import { loadSharp } from '../../domains/image/read/sharp.js';

/** In colour, or as numbers of 8 bits or, where one needs them, 16. */
export function maskPng({ width, height, values, isColour }: MaskValues): Promise<Buffer> {
  if (isColour) {
    const data = new Uint8Array(3 * values.length).map((_, at) => values[Math.floor(at / 3)] >> (16 - 8 * (at % 3)));
    return encodePng({ width, height, channels: 3, data });
  }
  if (values.every((value) => value < 256))
    return encodePng({ width, height, channels: 1, data: new Uint8Array(values) });
  return loadSharp()(new Uint16Array(values), { raw: { width, height, channels: 1 } })
    .toColourspace('grey16')
    .png()
    .toBuffer();
}
