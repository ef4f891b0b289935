import sharp from 'sharp';
import type { ImageShape } from '../../image.js';
import { mirrored } from './maths.js';

/** The rows of one JPEG block with 4:2:0 chroma. */
const BLOCK = 16;
/** A JPEG has at most 65,500 rows; staying well below also bounds memory. */
const STRIP_ROWS = 16_384;

/**
 * Sends each image through baseline JPEG and back, in place. A codec call costs more than a small image does, so the
 * images go as one tall strip. The decoder smooths colour across block edges; a mirrored block above and below each
 * image keeps its neighbours out, and reads like the border of a file of its own.
 */
export async function jpegRoundTrip(
  batch: Uint8ClampedArray[],
  { width, height, channels }: ImageShape,
  quality: number,
): Promise<void> {
  const rowLength = width * channels;
  const guard = channels === 1 ? 0 : BLOCK;
  const blockRows = Math.ceil(height / BLOCK) * BLOCK;
  const tileRows = blockRows + 2 * guard;
  const perStrip = Math.max(1, Math.floor(STRIP_ROWS / tileRows));
  const space = channels === 1 ? 'b-w' : 'srgb';
  for (let first = 0; first < batch.length; first += perStrip) {
    const tiles = batch.slice(first, first + perStrip);
    const strip = new Uint8Array(tiles.length * tileRows * rowLength);
    const startOf = (tile: number, row: number): number => (tile * tileRows + guard + row) * rowLength;
    tiles.forEach((pixels, tile) => {
      strip.set(pixels, startOf(tile, 0));
      for (let row = -guard; row < blockRows + guard; row++) {
        if (row >= 0 && row < height) continue;
        const from = startOf(tile, Math.min(height - 1, mirrored(row, blockRows)));
        strip.copyWithin(startOf(tile, row), from, from + rowLength);
      }
    });
    const file = await sharp(strip, { raw: { width, height: tiles.length * tileRows, channels } })
      .toColourspace(space)
      .jpeg({ quality, chromaSubsampling: '4:2:0', optimiseCoding: false })
      .toBuffer();
    const decoded = await sharp(file).toColourspace(space).raw().toBuffer();
    tiles.forEach((pixels, tile) => {
      pixels.set(decoded.subarray(startOf(tile, 0), startOf(tile, height)));
    });
  }
}
