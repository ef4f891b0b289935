import type { ImageShape } from '../../../image.js';
import { type Address, wasm } from '../../../wasm/loops.js';
import { place, reserve } from '../../../wasm/workspace.js';
import { mirrored } from './maths.js';

/** How many pixels to add before and after an axis. */
type Margins = readonly [before: number, after: number];

interface Padding extends ImageShape {
  /** Reserves and fills the larger image. */
  apply(pixels: Address): Address;
}

function mirroredOffsets(size: number, [before, after]: Margins, step: number): Int32Array {
  return new Int32Array(before + size + after).map((_, i) => mirrored(i - before, size) * step);
}

/** Surrounds an image with its mirror images. */
export function createPadding({ width, height, channels }: ImageShape, across: Margins, down: Margins): Padding {
  const offsets = [mirroredOffsets(width, across, channels), mirroredOffsets(height, down, width * channels)];
  const [columns, rows] = offsets.map(place);
  const [paddedWidth, paddedHeight] = offsets.map(({ length }) => length);
  return {
    width: paddedWidth,
    height: paddedHeight,
    channels,
    apply(pixels) {
      const padded = reserve(paddedWidth * paddedHeight * channels);
      wasm().pad(pixels, padded, width, channels, across[0], columns, paddedWidth, rows, paddedHeight);
      return padded;
    },
  };
}
