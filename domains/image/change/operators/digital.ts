import type { ParameterSpec } from '../../../../core/recipes/operator.js';
import { valueCount } from '../../image.js';
import { wasm } from '../../wasm/loops.js';
import { BLURS } from './blur.js';
import { displace, noDisplacement } from './kernels/displace.js';
import { addOuterProduct, addSmoothNoise, floatsOf } from './kernels/fields.js';
import { createJpeg } from './kernels/jpeg.js';
import { cubic, hypot } from './kernels/maths.js';
import { createCurve } from './kernels/paint.js';
import { type AxisFilter, axisFilter, createGaussian, filterInPlace } from './kernels/separable.js';
import { NOISES } from './noise.js';
import { LEVELS, OF_SIDE, strength, toPixels } from './parameters.js';
import type { PixelDefinition } from './types.js';
import { figure, ofSide, percent } from './words.js';

const RESOLUTION: ParameterSpec = {
  name: 'resolution',
  unit: '% of the original',
  min: 30,
  max: 100,
  weakest: 100,
  limits: [5, 100],
};
const STEP: ParameterSpec = { name: 'step', unit: LEVELS, min: 1, max: 80, weakest: 1, limits: [1, 255] };

const jpeg: PixelDefinition = {
  name: 'jpeg',
  parameters: [
    { name: 'quality', unit: 'JPEG quality', min: 5, max: 100, integer: true, weakest: 100, limits: [1, 100] },
  ],
  resembles: ['jpeg_compression', 'pixelate'],
  describe: ({ quality }) => `compress as JPEG at quality ${Math.round(quality)}`,
  prepare: ({ quality }, shape) => createJpeg(shape, Math.round(quality)),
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
  const weights = new Float64Array(blockOf).map((block) => 1 / (bounds[block + 1] - bounds[block]));
  return [
    { starts: bounds.slice(0, blocks), bounds, weights },
    axisFilter(
      blocks,
      size,
      0,
      (i) => blockOf[i],
      () => 1,
    ),
  ];
}

const pixelate: PixelDefinition = {
  name: 'pixelate',
  parameters: [RESOLUTION],
  resembles: ['pixelate', 'jpeg_compression', 'glass_blur'],
  describe: ({ resolution }) => `pixelate to ${percent(resolution)} of the resolution`,
  prepare: ({ resolution }, shape) => filterInPlace(shape, (size) => blockMeans(size, Math.max(1, 100 / resolution))),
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

const resample: PixelDefinition = {
  name: 'resample',
  parameters: [RESOLUTION, { name: 'antialiasing', unit: '%', min: 0, max: 100 }],
  resembles: ['pixelate', ...BLURS],
  describe: ({ resolution, antialiasing }) =>
    `shrink to ${percent(resolution)}${antialiasing < 33 ? ' with little antialiasing' : ''} and enlarge again`,
  prepare({ resolution, antialiasing }, shape) {
    const factor = 100 / resolution;
    const smoothing = 1 + ((factor - 1) * antialiasing) / 100;
    return filterInPlace(shape, (size) => shrinkAndEnlarge(size, factor, smoothing));
  },
};

const levelCount = (step: number, channels: number): string =>
  `${figure(255 / step + 1)} ${channels === 1 ? 'levels of grey' : 'levels a channel'}`;

const quantise: PixelDefinition = {
  name: 'quantise',
  parameters: [STEP],
  resembles: ['jpeg_compression'],
  describe: ({ step }, { channels }) => `posterise to ${levelCount(step, channels)}`,
  prepare: ({ step }, shape) => createCurve(shape, (level) => Math.round(level / step) * step),
};

/** The order in which the cells of a 4×4 tile turn on (Bayer, 1973). */
const BAYER = [0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5];

const dither: PixelDefinition = {
  name: 'dither',
  parameters: [STEP],
  resembles: [...NOISES, 'jpeg_compression'],
  describe: ({ step }, { channels }) => `dither to ${levelCount(step, channels)}`,
  prepare({ step }, shape) {
    const { width, channels } = shape;
    const period = 4 * width * channels;
    const thresholds = floatsOf(period, (i) => {
      const pixel = Math.floor(i / channels);
      return (BAYER[4 * Math.floor(pixel / width) + ((pixel % width) % 4)] + 0.5) / BAYER.length;
    });
    return (pixels) => wasm().dither(pixels, valueCount(shape), step, thresholds, period);
  },
};

const sharpen: PixelDefinition = {
  name: 'sharpen',
  parameters: [
    strength('amount', '%', [0, 350], [0, 1000]),
    { name: 'radius', unit: OF_SIDE, min: 0.3, max: 4, limits: [0, 10] },
  ],
  resembles: ['contrast'],
  describe: ({ amount }) => `oversharpen by ${percent(amount)}`,
  prepare({ amount, radius }, shape) {
    // Below half a pixel there is no detail left to sharpen.
    const blur = createGaussian(shape, hypot(0.5, toPixels(radius, shape)));
    return (pixels) => wasm().pushAway(pixels, blur(pixels), valueCount(shape), amount / 100);
  },
};

const elastic: PixelDefinition = {
  name: 'elastic',
  synthetic: true,
  parameters: [
    strength('shift', OF_SIDE, [0, 4], [0, 15]),
    { name: 'size', unit: OF_SIDE, min: 10, max: 40, log: true, limits: [2, 100] },
  ],
  resembles: ['elastic_transform', 'glass_blur'],
  describe: ({ shift }) => `warp elastically by ${ofSide(shift)}`,
  prepare:
    ({ shift, size }, shape) =>
    (pixels, { random }) => {
      const field = noDisplacement(shape);
      addSmoothNoise(field.x, shape, toPixels(size, shape), 1, random);
      addSmoothNoise(field.y, shape, toPixels(size, shape), 1, random);
      displace(pixels, shape, field, toPixels(shift, shape));
    },
};

const interlace: PixelDefinition = {
  name: 'interlace',
  parameters: [strength('shift', OF_SIDE, [0, 10], [0, 30])],
  resembles: ['motion_blur', 'glass_blur', 'elastic_transform'],
  describe: ({ shift }) => `interlace with alternate rows ${ofSide(shift)} apart`,
  prepare({ shift }, shape) {
    const field = noDisplacement(shape);
    addOuterProduct(
      field.x,
      shape,
      () => 1,
      (y) => (y & 1) - 0.5,
    );
    return (pixels) => displace(pixels, shape, field, toPixels(shift, shape));
  },
};

export const digitalOperators = [jpeg, pixelate, resample, quantise, dither, sharpen, elastic, interlace];
