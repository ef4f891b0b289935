// Pixels as a file or an array holds them, and their way to 8-bit, opaque ones.

import type { Image } from '../image.js';
import { UnreadableSample } from './unreadable.js';

/** Transparent pixels are laid over white. */
const BACKGROUND = 255;

/** Pixels kept in 16 bits. A camera may have filled only the lower 10, 12 or 14, and the file does not say so. */
interface DeepImage {
  width: number;
  height: number;
  /** Interleaved grey, grey and alpha, RGB or RGBA. */
  stored: number;
  values: Uint16Array;
}

/** Pixels that may be fewer than their file has, with what is known of the file. */
export interface FileImage extends Image {
  file?: { width: number; height: number; contentHash: string };
}

export type Decoded = FileImage | DeepImage;

const colourChannels = (stored: number): 1 | 3 => (stored < 3 ? 1 : 3);

/** Makes an image of interleaved grey, grey and alpha, RGB or RGBA bytes. */
export function flattenAlpha(
  source: Uint8Array,
  width: number,
  height: number,
  stored: number,
  background = BACKGROUND,
): Image {
  const channels = colourChannels(stored);
  if (stored === channels) return { width, height, channels, data: source };
  const data = new Uint8Array(width * height * channels);
  for (let from = 0, to = 0; to < data.length; from += stored) {
    const opacity = source[from + channels] / 255;
    for (let channel = 0; channel < channels; channel++) {
      data[to++] = source[from + channel] * opacity + background * (1 - opacity) + 0.5;
    }
  }
  return { width, height, channels, data };
}

/** The largest value outside alpha. */
export function peakOf({ values, stored }: DeepImage): number {
  const channels = colourChannels(stored);
  let peak = 0;
  for (let at = 0; at < values.length; at++) if (at % stored < channels && values[at] > peak) peak = values[at];
  return peak;
}

/** Keeps the highest 8 of the `bitDepth` bits that are in use. */
export function withEightBits(image: Decoded, bitDepth = 16): FileImage {
  if (!('values' in image)) return image;
  const { width, height, stored, values } = image;
  const peak = bitDepth < 16 ? peakOf(image) : 0;
  if (peak >> bitDepth) throw new UnreadableSample(`its value ${peak} does not fit a data.bitDepth of ${bitDepth}`);
  const channels = colourChannels(stored);
  const bytes = new Uint8Array(values.length);
  for (let at = 0; at < values.length; at++) bytes[at] = values[at] >> (at % stored < channels ? bitDepth - 8 : 8);
  return flattenAlpha(bytes, width, height, stored);
}
