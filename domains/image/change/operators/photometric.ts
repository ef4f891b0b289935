import { valueCount } from '../../image.js';
import { wasm } from '../../wasm/loops.js';
import { fieldOf } from './kernels/fields.js';
import { direction, power, smoothStep, square } from './kernels/maths.js';
import { createCurve, paint } from './kernels/paint.js';
import { angle, LEVELS, strength } from './parameters.js';
import type { PixelDefinition } from './types.js';
import { bySign, figure, percent } from './words.js';

// SSIM is lenient with changes of light, so the ranges are what keeps a stack of them recognisable.

const BLACK = [0, 0, 0] as const;

const brightness: PixelDefinition = {
  name: 'brightness',
  parameters: [strength('change', LEVELS, [-35, 60], [-200, 200])],
  resembles: ['brightness', 'fog', 'frost', 'snow'],
  describe: ({ change }) => `${bySign(change, 'darken', 'brighten')} by ${figure(change)} levels`,
  prepare:
    ({ change }, shape) =>
    (pixels) =>
      wasm().scaleLevels(pixels, valueCount(shape), 1, change),
};

const exposure: PixelDefinition = {
  name: 'exposure',
  parameters: [strength('change', 'stops', [-1.5, 1], [-8, 8])],
  resembles: ['brightness', 'contrast'],
  describe: ({ change }) => `${bySign(change, 'underexpose', 'overexpose')} by ${figure(change)} stops`,
  // A stop doubles the light, and levels are light to the power of about 1/2.2.
  prepare:
    ({ change }, shape) =>
    (pixels) =>
      wasm().scaleLevels(pixels, valueCount(shape), power(2, change / 2.2), 0),
};

const gamma: PixelDefinition = {
  name: 'gamma',
  parameters: [{ name: 'gamma', unit: 'exponent', min: 0.6, max: 1.5, log: true, weakest: 1, limits: [0.2, 5] }],
  resembles: ['brightness', 'contrast'],
  describe: ({ gamma }) => `${gamma < 1 ? 'lift' : 'deepen'} the midtones with gamma ${gamma.toFixed(2)}`,
  prepare: ({ gamma }, shape) => createCurve(shape, (level) => 255 * power(level / 255, gamma)),
};

const contrast: PixelDefinition = {
  name: 'contrast',
  parameters: [strength('change', '%', [-60, 60], [-100, 400])],
  resembles: ['contrast', 'fog', 'frost'],
  describe: ({ change }) => `${bySign(change, 'lower', 'raise')} the contrast by ${percent(change)}`,
  prepare:
    ({ change }, shape) =>
    (pixels) => {
      const mean = wasm().sumLevels(pixels, valueCount(shape)) / valueCount(shape);
      wasm().scaleLevels(pixels, valueCount(shape), 1 + change / 100, (-mean * change) / 100);
    },
};

const vignette: PixelDefinition = {
  name: 'vignette',
  parameters: [strength('darkening', '% in the corners', [0, 85], [0, 100])],
  resembles: ['brightness', 'contrast'],
  describe: ({ darkening }) => `darken the corners by ${percent(darkening)}`,
  prepare({ darkening }, shape) {
    const { width, height } = shape;
    const corner = (square(width) + square(height)) / square(2 * Math.min(width, height));
    const mask = fieldOf(shape, (x, y) => (x * x + y * y) / corner);
    return (pixels) => paint(pixels, shape, mask, BLACK, darkening / 100);
  },
};

const shadow: PixelDefinition = {
  name: 'shadow',
  parameters: [
    strength('darkening', '%', [0, 55], [0, 100]),
    angle(360),
    { name: 'offset', unit: '% of the shorter side from the centre', min: -20, max: 30, limits: [-100, 100] },
    { name: 'softness', unit: '% of the shorter side', min: 3, max: 80, log: true, limits: [0.2, 200] },
  ],
  resembles: ['brightness', 'contrast', 'fog'],
  describe({ darkening, angle, softness }) {
    const side = ['right', 'bottom', 'left', 'top'].at(Math.round(angle / 90) % 4);
    return `cast a ${softness < 15 ? 'hard' : 'soft'} shadow of ${percent(darkening)} from the ${side}`;
  },
  prepare({ darkening, angle, offset, softness }, shape) {
    const [cos, sin] = direction(angle);
    const mask = fieldOf(shape, (x, y) => smoothStep(0.5 + (100 * (x * cos + y * sin) - offset) / softness));
    return (pixels) => paint(pixels, shape, mask, BLACK, darkening / 100);
  },
};

export const photometricOperators = [brightness, exposure, gamma, contrast, vignette, shadow];
