import { UserError } from '../../../core/util/errors.js';
import { count } from '../../../core/util/format.js';
import type { StoredRecord } from './source.js';
import { type Decoded, type FileImage, peakOf, withEightBits } from './stored-pixels.js';
import { UnreadableSample } from './unreadable.js';

interface Pictures {
  records(): AsyncIterable<Pick<StoredRecord, 'position' | 'decode'>>;
}

/** What cameras and scanners put into 16-bit files. */
const SHALLOW_DEPTHS = [8, 10, 12, 14];
const FULL_DEPTH_FROM = 2 ** 14;
const PICTURES_LOOKED_AT = 64;

async function firstPeak(source: Pictures): Promise<number> {
  let peak = 0;
  for await (const { position, decode } of source.records()) {
    if (position === PICTURES_LOOKED_AT || peak >= FULL_DEPTH_FROM) break;
    try {
      const image = await decode();
      if ('values' in image) peak = Math.max(peak, peakOf(image));
    } catch (error) {
      if (!(error instanceof UnreadableSample)) throw error;
    }
  }
  return peak;
}

/**
 * Gives the function that brings a source's pictures to 8 bits. Dark 16-bit pictures and bright 12-bit ones hold the
 * same values, and either guess would test pictures that the model never meets, so the user has to say which they are.
 */
export function eightBitReader(
  path: string,
  source: Pictures,
  bitDepth: number | undefined,
): (image: Decoded) => Promise<FileImage> {
  let first: Promise<number> | undefined;
  return async (image) => {
    if (bitDepth !== undefined || !('values' in image)) return withEightBits(image, bitDepth);
    const own = peakOf(image);
    if (own === 0 || own >= FULL_DEPTH_FROM) return withEightBits(image);
    first ??= firstPeak(source);
    const peak = Math.max(own, await first);
    const likely = SHALLOW_DEPTHS.find((depth) => peak < 2 ** depth);
    if (!likely) return withEightBits(image);
    throw new UserError(
      `The 16-bit pictures in ${path} reach only ${count(peak)} of 65,535, so they seem to hold ${likely}-bit data. ` +
        `Set data.bitDepth to ${likely}, or to the depth that they have (16 if they really are this dark).`,
    );
  };
}
