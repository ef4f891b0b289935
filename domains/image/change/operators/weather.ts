import { frost, spatter } from './deposits.js';
import { cloudField, fieldOf } from './kernels/fields.js';
import { square } from './kernels/maths.js';
import { paint } from './kernels/paint.js';
import { OF_SIDE, OPACITY, POSITION, strength, toPixels } from './parameters.js';
import { rain, snow } from './precipitation.js';
import type { PixelDefinition } from './types.js';
import { percent, place } from './words.js';

const fog: PixelDefinition = {
  name: 'fog',
  parameters: [
    strength('density', OPACITY, [0, 60], [0, 100]),
    { name: 'patchiness', unit: '% of the density', min: 5, max: 35, limits: [0, 60] },
  ],
  resembles: ['fog', 'contrast', 'brightness', 'frost'],
  describe: ({ density, patchiness }) => `add ${patchiness < 20 ? 'even' : 'patchy'} fog of ${percent(density)}`,
  prepare({ density, patchiness }, shape) {
    const clouds = { cellSize: toPixels(55, shape), octaves: 3, mean: 1, spread: patchiness / 100 };
    const colour = [205, 208, 212] as const;
    return (pixels, { random }) => paint(pixels, shape, cloudField(shape, clouds, random), colour, density / 100);
  },
};

const glare: PixelDefinition = {
  name: 'glare',
  parameters: [
    strength('intensity', OPACITY, [0, 85], [0, 100]),
    { name: 'radius', unit: OF_SIDE, min: 12, max: 40, limits: [2, 150] },
    ...POSITION,
  ],
  resembles: ['brightness', 'fog', 'contrast'],
  describe: ({ intensity, x, y }) => `add sun glare of ${percent(intensity)} at the ${place(x, y)}`,
  prepare({ intensity, radius, x, y }, shape) {
    const side = Math.min(shape.width, shape.height);
    const [sunX, sunY] = [((x / 100 - 0.5) * shape.width) / side, ((y / 100 - 0.5) * shape.height) / side];
    const mask = fieldOf(shape, (u, v) => 1 / (1 + (square(u - sunX) + square(v - sunY)) / square(radius / 100)));
    const colour = [255, 248, 225] as const;
    return (pixels) => paint(pixels, shape, mask, colour, intensity / 100);
  },
};

export const weatherOperators = [fog, snow, rain, frost, spatter, glare];
