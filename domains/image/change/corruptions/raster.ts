import type { Image } from '../../image.js';

export interface Size {
  width: number;
  height: number;
}

/** Unrounded values laid out like an image's. A picture's are levels from 0 to 255. */
export interface Raster extends Size {
  channels: number;
  data: Float32Array;
}

export type Colour = readonly [red: number, green: number, blue: number];

/** Brings an index outside a row of `length` back inside. */
export type Border = (index: number, length: number) => number;

/** `a a | a b c d` */
export const clamp: Border = (index, length) => (index < 0 ? 0 : index < length ? index : length - 1);

/** `c b | a b c d` */
export const mirror: Border = (index, length) => {
  if (index >= 0 && index < length) return index;
  const period = Math.max(1, 2 * length - 2);
  const phase = Math.abs(index) % period;
  return phase < length ? phase : period - phase;
};

/** `b a | a b c d` */
export const symmetric: Border = (index, length) => {
  if (index >= 0 && index < length) return index;
  const phase = (index < 0 ? -index - 1 : index) % (2 * length);
  return phase < length ? phase : 2 * length - 1 - phase;
};

export function blank({ width, height }: Size, channels = 1): Raster {
  return { width, height, channels, data: new Float32Array(width * height * channels) };
}

/** A one-channel raster filled row by row. */
export function layerOf(size: Size, valueAt: (x: number, y: number) => number): Raster {
  const layer = blank(size);
  for (let y = 0, i = 0; y < size.height; y++) for (let x = 0; x < size.width; x++) layer.data[i++] = valueAt(x, y);
  return layer;
}

export function mapValues(raster: Raster, change: (value: number, index: number) => number): Raster {
  const result = blank(raster, raster.channels);
  for (let i = 0; i < result.data.length; i++) result.data[i] = change(raster.data[i], i);
  return result;
}

export function mapChannels(raster: Raster, change: (value: number, pixel: number, channel: number) => number): Raster {
  const { channels, data } = raster;
  const result = blank(raster, channels);
  for (let pixel = 0, i = 0; i < data.length; pixel++) {
    for (let c = 0; c < channels; c++, i++) result.data[i] = change(data[i], pixel, c);
  }
  return result;
}

export function largest({ data }: Raster): number {
  let result = -Infinity;
  for (let i = 0; i < data.length; i++) if (data[i] > result) result = data[i];
  return result;
}

export const luma = (red: number, green: number, blue: number): number => 0.299 * red + 0.587 * green + 0.114 * blue;

/** A colour as one level for each channel of the picture. */
export const inChannelsOf = ({ channels }: Raster, colour: Colour): readonly number[] =>
  channels === 1 ? [luma(...colour)] : colour;

/** The benchmark cuts off fractions instead of rounding them. */
export const truncate = (level: number): number => (level < 0 ? 0 : level > 255 ? 255 : level | 0);

export const toRaster = (image: Image): Raster => ({ ...image, data: new Float32Array(image.data) });

export function toImage({ width, height, channels, data: levels }: Raster): Image {
  const data = new Uint8Array(levels.length);
  for (let i = 0; i < data.length; i++) data[i] = truncate(levels[i]);
  return { width, height, channels: channels === 1 ? 1 : 3, data };
}
