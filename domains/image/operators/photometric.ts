import { fieldOf } from './kernels/fields.js';
import { smoothStep } from './kernels/maths.js';
import { createCurve, lookUp, paint } from './kernels/paint.js';
import { angle, LEVELS, signedStrength, strength, toRadians } from './parameters.js';
import type { PixelOperator } from './types.js';
import { bySign, figure, percent } from './words.js';

// SSIM is lenient with changes of light, so the ranges are what keeps a stack of them recognisable.

const BLACK = [0, 0, 0] as const;

const brightness: PixelOperator = {
  name: 'brightness',
  family: 'photometric',
  parameters: [strength('change', LEVELS, 60, -35)],
  resembles: ['brightness', 'fog', 'frost', 'snow'],
  describe: ({ change }) => `${bySign(change, 'darken', 'brighten')} by ${figure(change)} levels`,
  prepare: ({ change }) => createCurve((level) => level + change),
};

const exposure: PixelOperator = {
  name: 'exposure',
  family: 'photometric',
  parameters: [strength('change', 'stops', 1, -1.5)],
  resembles: ['brightness', 'contrast'],
  describe: ({ change }) => `${bySign(change, 'underexpose', 'overexpose')} by ${figure(change)} stops`,
  // A stop doubles the light, and levels are light to the power of about 1/2.2.
  prepare: ({ change }) => createCurve((level) => level * 2 ** (change / 2.2)),
};

const gamma: PixelOperator = {
  name: 'gamma',
  family: 'photometric',
  parameters: [{ name: 'gamma', unit: 'exponent', min: 0.6, max: 1.5, log: true, weakest: 1 }],
  resembles: ['brightness', 'contrast'],
  describe: ({ gamma }) => `${gamma < 1 ? 'lift' : 'deepen'} the midtones with gamma ${gamma.toFixed(2)}`,
  prepare: ({ gamma }) => createCurve((level) => 255 * (level / 255) ** gamma),
};

function meanLevel(pixels: Uint8ClampedArray): number {
  let sum = 0;
  for (let i = 0; i < pixels.length; i++) sum += pixels[i];
  return sum / pixels.length;
}

const contrast: PixelOperator = {
  name: 'contrast',
  family: 'photometric',
  parameters: [signedStrength('change', '%', 60)],
  resembles: ['contrast', 'fog', 'frost'],
  describe: ({ change }) => `${bySign(change, 'lower', 'raise')} the contrast by ${percent(change)}`,
  prepare({ change }) {
    const table = new Uint8ClampedArray(256);
    return (pixels) => {
      const mean = meanLevel(pixels);
      for (let level = 0; level < 256; level++) table[level] = level + ((level - mean) * change) / 100;
      lookUp(pixels, table);
    };
  },
};

const vignette: PixelOperator = {
  name: 'vignette',
  family: 'photometric',
  parameters: [strength('darkening', '% in the corners', 85)],
  resembles: ['brightness', 'contrast'],
  describe: ({ darkening }) => `darken the corners by ${percent(darkening)}`,
  prepare({ darkening }, shape) {
    const { width, height } = shape;
    const corner = (width ** 2 + height ** 2) / (2 * Math.min(width, height)) ** 2;
    const mask = fieldOf(shape, (x, y) => (x * x + y * y) / corner);
    return (pixels) => paint(pixels, mask, BLACK, darkening / 100);
  },
};

const shadow: PixelOperator = {
  name: 'shadow',
  family: 'photometric',
  parameters: [
    strength('darkening', '%', 55),
    angle(360),
    { name: 'offset', unit: '% of the shorter side from the centre', min: -20, max: 30 },
    { name: 'softness', unit: '% of the shorter side', min: 3, max: 80, log: true },
  ],
  resembles: ['brightness', 'contrast', 'fog'],
  describe({ darkening, angle, softness }) {
    const side = ['right', 'bottom', 'left', 'top'][Math.round(angle / 90) % 4];
    return `cast a ${softness < 15 ? 'hard' : 'soft'} shadow of ${percent(darkening)} from the ${side}`;
  },
  prepare({ darkening, angle, offset, softness }, shape) {
    const [cos, sin] = [Math.cos(toRadians(angle)), Math.sin(toRadians(angle))];
    const mask = fieldOf(shape, (x, y) => smoothStep(0.5 + (100 * (x * cos + y * sin) - offset) / softness));
    return (pixels) => paint(pixels, mask, BLACK, darkening / 100);
  },
};

export const photometricOperators = [brightness, exposure, gamma, contrast, vignette, shadow];
