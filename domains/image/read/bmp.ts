import { LIMITS } from '../../../core/config/limits.js';
import type { Image } from '../image.js';
import { flattenAlpha } from './stored-pixels.js';

/** Places in the header. */
const [HEADER_SIZE, BITS, COMPRESSION] = [14, 28, 30];
const PLAIN_HEADER_SIZE = 40;

export const isBmp = (bytes: Uint8Array): boolean => bytes[0] === 0x42 && bytes[1] === 0x4d;

export async function decodeBmp(bytes: Uint8Array): Promise<Image> {
  const { decode } = await import('bmp-ts');
  const file = Buffer.from(bytes);
  // The colour masks of a longer header count only in the bit-field mode, but the library would always use them.
  if (file.readUInt32LE(COMPRESSION) === 0 && file.readUInt16LE(BITS) > 8) {
    file.writeUInt32LE(PLAIN_HEADER_SIZE, HEADER_SIZE);
  }
  const { data, width, height, bitPP } = decode(file, { toRGBA: true, maxResolutionInMP: LIMITS.pixels / 1e6 });
  // Without alpha, the library leaves the fourth byte at 0.
  const hasAlpha = bitPP === 32 && data.some((value, at) => at % 4 === 3 && value > 0);
  if (!hasAlpha) for (let at = 3; at < data.length; at += 4) data[at] = 255;
  return flattenAlpha(data, width, height, 4);
}
