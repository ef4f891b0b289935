import { range, sum } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import type { Image } from '../image.js';
import { correlate } from './corruptions/filters.js';
import { blank, luma, mapChannels, mapValues, type Raster, toImage, toRaster } from './corruptions/raster.js';

/** A random crop from the image padded with black, mirrored half of the time if `flip` allows it. */
export function cropAndFlip(image: Image, seed: number, flip: boolean, paddingShare = 1 / 8): Image {
  const { width, height, channels } = image;
  const random = new Random(seed, 'crop');
  const [right, down] = [width, height].map((side) => {
    const padding = Math.round(side * paddingShare);
    return random.int(2 * padding + 1) - padding;
  });
  const mirrored = flip && random.chance(0.5);
  const data = new Uint8Array(image.data.length);
  for (let y = Math.max(0, -down); y < Math.min(height, height - down); y++) {
    for (let x = Math.max(0, -right); x < Math.min(width, width - right); x++) {
      const from = ((y + down) * width + x + right) * channels;
      const to = (y * width + (mirrored ? width - 1 - x : x)) * channels;
      for (let c = 0; c < channels; c++) data[to + c] = image.data[from + c];
    }
  }
  return { width, height, channels, data };
}

const DIMMING = 0.85;
const NOISE_LEVELS = 10;

/** A small change that leaves everything in its place. */
export function dimWithNoise(image: Image, seed: number): Image {
  const random = new Random(seed, 'dim');
  return { ...image, data: image.data.map((level) => DIMMING * level + 2 * NOISE_LEVELS * random.next()) };
}

/** `strength` runs from -1 to 1. An operation without a direction takes its size. */
type Operation = (picture: Raster, strength: number) => Raster;

const MOST_ENHANCEMENT = 0.99;
const MOST_SHEAR = 0.99;
const MOST_DEGREES = 135;
const SMOOTH = [1, 1, 1, 1, 5, 1, 1, 1, 1].map((weight) => weight / 13);

/** Each pixel takes the nearest to the place given for it, counted from the middle. Outside the picture is black. */
function moved(picture: Raster, from: (x: number, y: number) => [number, number]): Raster {
  const { width, height, channels, data } = picture;
  const result = blank(picture, channels);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++, to += channels) {
      const [right, down] = from(x + 0.5 - width / 2, y + 0.5 - height / 2);
      const [column, row] = [Math.floor(right + width / 2), Math.floor(down + height / 2)];
      if (column < 0 || column >= width || row < 0 || row >= height) continue;
      for (let c = 0; c < channels; c++) result.data[to + c] = data[(row * width + column) * channels + c];
    }
  }
  return result;
}

/** The paper's 32 pixels would push a small picture out altogether. */
const shiftOf = (side: number, strength: number): number => Math.round(strength * Math.min(32, side / 3));

/** Moves each value away from, or towards, that of a picture which lacks some quality. */
const enhanced = (picture: Raster, strength: number, lacking: (index: number) => number): Raster =>
  mapValues(picture, (level, i) => level + MOST_ENHANCEMENT * strength * (level - lacking(i)));

const greyAt = ({ data, channels }: Raster, pixel: number): number =>
  channels === 1 ? data[pixel] : luma(data[3 * pixel], data[3 * pixel + 1], data[3 * pixel + 2]);

/** Gives each channel the tone curve that follows from its number of pixels at or below each level. */
function withCurves(picture: Raster, curveOf: (below: Uint32Array) => (level: number) => number): Raster {
  const curves = range(picture.channels).map((channel) => {
    const below = new Uint32Array(256);
    for (let i = channel; i < picture.data.length; i += picture.channels) below[picture.data[i]]++;
    for (let level = 1; level < 256; level++) below[level] += below[level - 1];
    const isFlat = below.find(Boolean) === below[255];
    return isFlat ? (level: number): number => level : curveOf(below);
  });
  return mapChannels(picture, (level, _pixel, channel) => curves[channel](level));
}

export const OPERATIONS: Record<string, Operation> = {
  identity: (picture) => picture,
  shearX: (picture, strength) => moved(picture, (x, y) => [x + MOST_SHEAR * strength * y, y]),
  shearY: (picture, strength) => moved(picture, (x, y) => [x, y + MOST_SHEAR * strength * x]),
  translateX: (picture, strength) => moved(picture, (x, y) => [x + shiftOf(picture.width, strength), y]),
  translateY: (picture, strength) => moved(picture, (x, y) => [x, y + shiftOf(picture.height, strength)]),
  rotate(picture, strength) {
    const angle = (strength * MOST_DEGREES * Math.PI) / 180;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    return moved(picture, (x, y) => [x * cos - y * sin, x * sin + y * cos]);
  },
  brightness: (picture, strength) => enhanced(picture, strength, () => 0),
  colour: (picture, strength) => enhanced(picture, strength, (i) => greyAt(picture, Math.floor(i / picture.channels))),
  contrast(picture, strength) {
    const pixels = picture.width * picture.height;
    const meanGrey = sum(range(pixels).map((pixel) => greyAt(picture, pixel))) / pixels;
    return enhanced(picture, strength, () => meanGrey);
  },
  sharpness(picture, strength) {
    const { data } = correlate(picture, SMOOTH);
    return enhanced(picture, strength, (i) => data[i]);
  },
  posterise: (picture, strength) => mapValues(picture, (level) => level & (255 << Math.round(6 * Math.abs(strength)))),
  solarise: (picture, strength) =>
    mapValues(picture, (level) => (level >= 255 * (1 - Math.abs(strength)) ? 255 - level : level)),
  autoContrast: (picture) =>
    withCurves(picture, (below) => {
      const [darkest, lightest] = [below.findIndex(Boolean), below.indexOf(below[255])];
      return (level) => (255 * (level - darkest)) / (lightest - darkest);
    }),
  equalise: (picture) =>
    withCurves(picture, (below) => {
      const atDarkest = below[below.findIndex(Boolean)];
      return (level) => (255 * (below[level] - atDarkest)) / (below[255] - atDarkest);
    }),
};

/** TrivialAugment in its wide space (Müller and Hutter, 2021): one operation, at a strength that is drawn evenly. */
export function trivialAugment(image: Image, seed: number): Image {
  const random = new Random(seed, 'trivial');
  const operation = random.pick(Object.values(OPERATIONS));
  return toImage(operation(toRaster(image), random.between(-1, 1)));
}
