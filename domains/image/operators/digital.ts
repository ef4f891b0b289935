import type { ParameterSpec } from '../../../core/operator.js';
import { BLURS } from './blur.js';
import { displace, noDisplacement } from './kernels/displace.js';
import { createSmoothNoise } from './kernels/fields.js';
import { jpegRoundTrip } from './kernels/jpeg.js';
import { cubic } from './kernels/maths.js';
import { createCurve } from './kernels/paint.js';
import { type AxisFilter, axisFilter, createGaussian, createSeparable, inPlace } from './kernels/separable.js';
import { NOISES } from './noise.js';
import { LEVELS, OF_SIDE, strength, toPixels } from './parameters.js';
import type { BatchOperator, PixelOperator } from './types.js';
import { figure, ofSide, percent } from './words.js';

const RESOLUTION: ParameterSpec = { name: 'resolution', unit: '% of the original', min: 30, max: 100, weakest: 100 };
const STEP: ParameterSpec = { name: 'step', unit: LEVELS, min: 1, max: 80, weakest: 1 };

const jpeg: BatchOperator = {
  name: 'jpeg',
  family: 'digital',
  parameters: [{ name: 'quality', unit: 'JPEG quality', min: 5, max: 100, integer: true, weakest: 100 }],
  resembles: ['jpeg_compression', 'pixelate'],
  describe: ({ quality }) => `compress as JPEG at quality ${Math.round(quality)}`,
  changeBatch: (batch, { quality }, shape) => jpegRoundTrip(batch, shape, Math.round(quality)),
};

/** Replaces each pixel by the mean of its block. With a fractional factor, blocks of two whole sizes alternate. */
function blockMeans(size: number, factor: number): AxisFilter[] {
  const firstOf = (block: number): number => Math.min(size, Math.ceil(block * factor - 0.5));
  let blocks = 0;
  const blockOf = new Int32Array(size).map((_, i) => {
    while (firstOf(blocks) <= i) blocks++;
    return blocks - 1;
  });
  const bounds = new Int32Array(blocks + 1).map((_, block) => firstOf(block));
  const weights = Float64Array.from(blockOf, (block) => 1 / (bounds[block + 1] - bounds[block]));
  return [
    { inputs: size, starts: bounds.slice(0, blocks), bounds, weights },
    axisFilter(
      blocks,
      size,
      0,
      (i) => blockOf[i],
      () => 1,
    ),
  ];
}

const pixelate: PixelOperator = {
  name: 'pixelate',
  family: 'digital',
  parameters: [RESOLUTION],
  resembles: ['pixelate', 'jpeg_compression', 'glass_blur'],
  describe: ({ resolution }) => `pixelate to ${percent(resolution)} of the resolution`,
  prepare: ({ resolution }, shape) =>
    inPlace(createSeparable(shape, (size) => blockMeans(size, Math.max(1, 100 / resolution)))),
};

const tent = (distance: number): number => Math.max(0, 1 - Math.abs(distance));

/** Shrinks by `factor` with a bilinear filter that is `smoothing` pixels wide, and enlarges again bicubically. */
function shrinkAndEnlarge(size: number, factor: number, smoothing: number): AxisFilter[] {
  const small = Math.min(size, Math.ceil(size / factor));
  return [
    axisFilter(
      size,
      small,
      smoothing,
      (i) => (i + 0.5) * factor - 0.5,
      (distance) => tent(distance / smoothing),
    ),
    axisFilter(small, size, 2, (i) => (i + 0.5) / factor - 0.5, cubic),
  ];
}

const resample: PixelOperator = {
  name: 'resample',
  family: 'digital',
  parameters: [RESOLUTION, { name: 'antialiasing', unit: '%', min: 0, max: 100 }],
  resembles: ['pixelate', ...BLURS],
  describe: ({ resolution, antialiasing }) =>
    `shrink to ${percent(resolution)}${antialiasing < 33 ? ' with little antialiasing' : ''} and enlarge again`,
  prepare({ resolution, antialiasing }, shape) {
    const factor = 100 / resolution;
    const smoothing = 1 + ((factor - 1) * antialiasing) / 100;
    return inPlace(createSeparable(shape, (size) => shrinkAndEnlarge(size, factor, smoothing)));
  },
};

const quantise: PixelOperator = {
  name: 'quantise',
  family: 'digital',
  parameters: [STEP],
  resembles: ['jpeg_compression'],
  describe: ({ step }) => `posterise to ${figure(255 / step + 1)} levels a channel`,
  prepare: ({ step }) => createCurve((level) => Math.round(level / step) * step),
};

/** The order in which the cells of a 4×4 tile turn on (Bayer, 1973). */
const BAYER = [0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5];

const dither: PixelOperator = {
  name: 'dither',
  family: 'digital',
  parameters: [STEP],
  resembles: [...NOISES, 'jpeg_compression'],
  describe: ({ step }) => `dither to ${figure(255 / step + 1)} levels a channel`,
  prepare({ step }, { width, height, channels }) {
    const tables = new Uint8ClampedArray(BAYER.length * 256).map(
      (_, i) => Math.floor((i & 255) / step + (BAYER[i >> 8] + 0.5) / BAYER.length) * step,
    );
    return (pixels) => {
      for (let y = 0, at = 0; y < height; y++) {
        for (let x = 0; x < width; x++) {
          const table = (((y & 3) << 2) | (x & 3)) << 8;
          for (const end = at + channels; at < end; at++) pixels[at] = tables[table | pixels[at]];
        }
      }
    };
  },
};

function pushAway(pixels: Uint8ClampedArray, blurred: Float64Array, gain: number): void {
  for (let i = 0; i < pixels.length; i++) pixels[i] = (pixels[i] + (pixels[i] - blurred[i]) * gain + 0.5) | 0;
}

const sharpen: PixelOperator = {
  name: 'sharpen',
  family: 'digital',
  parameters: [strength('amount', '%', 350), { name: 'radius', unit: OF_SIDE, min: 0.3, max: 4 }],
  resembles: ['contrast'],
  describe: ({ amount }) => `oversharpen by ${percent(amount)}`,
  prepare({ amount, radius }, shape) {
    // Below half a pixel there is no detail left to sharpen.
    const blur = createGaussian(shape, Math.hypot(0.5, toPixels(radius, shape)));
    return (pixels) => pushAway(pixels, blur(pixels), amount / 100);
  },
};

const elastic: PixelOperator = {
  name: 'elastic',
  family: 'digital',
  parameters: [strength('shift', OF_SIDE, 4), { name: 'size', unit: OF_SIDE, min: 10, max: 40, log: true }],
  resembles: ['elastic_transform', 'glass_blur'],
  describe: ({ shift }) => `warp elastically by ${ofSide(shift)}`,
  prepare({ shift, size }, shape) {
    const addNoise = createSmoothNoise(shape, toPixels(size, shape));
    const field = noDisplacement(shape);
    const source = new Uint8ClampedArray(shape.width * shape.height * shape.channels);
    return (pixels, { random }) => {
      addNoise(field.x.fill(0), random, 1);
      addNoise(field.y.fill(0), random, 1);
      source.set(pixels);
      displace(source, pixels, shape, field, toPixels(shift, shape));
    };
  },
};

const interlace: PixelOperator = {
  name: 'interlace',
  family: 'digital',
  parameters: [strength('shift', OF_SIDE, 10)],
  resembles: ['motion_blur', 'glass_blur', 'elastic_transform'],
  describe: ({ shift }) => `interlace with alternate rows ${ofSide(shift)} apart`,
  prepare({ shift }, shape) {
    const field = noDisplacement(shape);
    for (let y = 0; y < shape.height; y++) field.x.fill((y & 1) - 0.5, y * shape.width, (y + 1) * shape.width);
    const source = new Uint8ClampedArray(shape.width * shape.height * shape.channels);
    return (pixels) => {
      source.set(pixels);
      displace(source, pixels, shape, field, toPixels(shift, shape));
    };
  },
};

export const digitalOperators = [jpeg, pixelate, resample, quantise, dither, sharpen, elastic, interlace];
