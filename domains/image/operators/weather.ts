import { cloudField, evenField, fieldOf } from './kernels/fields.js';
import { direction, square } from './kernels/maths.js';
import { createScatter, paint } from './kernels/paint.js';
import { angle, OF_SIDE, POSITION, strength, toPixels } from './parameters.js';
import type { PixelOperator } from './types.js';
import { figure, percent, place } from './words.js';

const OPACITY = '% opacity';

const fog: PixelOperator = {
  name: 'fog',
  family: 'weather',
  parameters: [strength('density', OPACITY, 60), { name: 'patchiness', unit: '% of the density', min: 5, max: 35 }],
  resembles: ['fog', 'contrast', 'brightness', 'frost'],
  describe: ({ density, patchiness }) => `add ${patchiness < 20 ? 'even' : 'patchy'} fog of ${percent(density)}`,
  prepare({ density, patchiness }, shape) {
    const clouds = { cellSize: toPixels(55, shape), octaves: 3, mean: 1, spread: patchiness / 100 };
    const colour = [205, 208, 212] as const;
    return (pixels, { random }) => paint(pixels, shape, cloudField(shape, clouds, random), colour, density / 100);
  },
};

const snow: PixelOperator = {
  name: 'snow',
  family: 'weather',
  parameters: [
    strength('flakes', 'per square of the shorter side', 160),
    { name: 'size', unit: OF_SIDE, min: 1, max: 3 },
    angle(130, 50),
  ],
  resembles: ['snow', 'spatter', 'frost', 'brightness', 'impulse_noise'],
  describe: ({ flakes, size }) => `add snow of ${figure(flakes)} ${size < 2 ? 'small' : 'large'} flakes`,
  prepare({ flakes, size, angle }, shape) {
    const [cos, sin] = direction(angle);
    const diameter = toPixels(size, shape);
    const scatter = createScatter(shape, flakes, (stroke, random) => {
      // Most flakes are far away, small and faint.
      const nearness = random.next();
      stroke.thickness = diameter * (0.45 + nearness * nearness);
      stroke.dx = stroke.thickness * cos;
      stroke.dy = stroke.thickness * sin;
      stroke.opacity = 0.55 + 0.35 * nearness;
    });
    const colour = [250, 251, 255] as const;
    return (pixels, { random }) => {
      // The flakes too far away to tell apart make a haze.
      const mask = evenField(shape, flakes / 1000);
      scatter(mask, random);
      paint(pixels, shape, mask, colour, 1);
    };
  },
};

const rain: PixelOperator = {
  name: 'rain',
  family: 'weather',
  parameters: [
    strength('streaks', 'per square of the shorter side', 140),
    { name: 'length', unit: OF_SIDE, min: 10, max: 30 },
    angle(120, 60),
  ],
  resembles: ['snow', 'spatter'],
  describe: ({ streaks, angle }) => `add rain of ${figure(streaks)} streaks at ${figure(angle)}°`,
  prepare({ streaks, length, angle }, shape) {
    const [cos, sin] = direction(angle);
    const [reach, thickness] = [toPixels(length / 2, shape), toPixels(1.2, shape)];
    const scatter = createScatter(shape, streaks, (stroke, random) => {
      const nearness = 0.4 + 0.8 * random.next();
      stroke.thickness = thickness * nearness;
      stroke.dx = reach * nearness * cos;
      stroke.dy = reach * nearness * sin;
      stroke.opacity = 0.6 * nearness;
    });
    const colour = [222, 228, 238] as const;
    return (pixels, { random }) => {
      const mask = evenField(shape, 0);
      scatter(mask, random);
      paint(pixels, shape, mask, colour, 1);
    };
  },
};

const frost: PixelOperator = {
  name: 'frost',
  family: 'weather',
  parameters: [strength('density', OPACITY, 60)],
  resembles: ['frost', 'snow', 'fog', 'brightness', 'contrast'],
  describe: ({ density }) => `cover with frost of ${percent(density)}`,
  prepare({ density }, shape) {
    const clouds = { cellSize: toPixels(25, shape), octaves: 4, mean: 0.7, spread: 0.25 };
    const [reach, thickness] = [toPixels(7, shape), toPixels(0.9, shape)];
    const needles = createScatter(shape, 110, (stroke, random) => {
      stroke.dx = reach * random.between(-1, 1);
      stroke.dy = reach * random.between(-1, 1);
      stroke.thickness = thickness;
      stroke.opacity = 0.6;
    });
    const colour = [222, 236, 248] as const;
    return (pixels, { random }) => {
      const mask = cloudField(shape, clouds, random);
      needles(mask, random);
      paint(pixels, shape, mask, colour, density / 100);
    };
  },
};

const spatter: PixelOperator = {
  name: 'spatter',
  family: 'weather',
  parameters: [
    strength('drops', 'per square of the shorter side', 100),
    { name: 'size', unit: OF_SIDE, min: 3, max: 7 },
    { name: 'muddiness', unit: '%', min: 0, max: 100 },
  ],
  resembles: ['spatter', 'snow', 'impulse_noise'],
  describe: ({ drops, muddiness }) => `splash with ${figure(drops)} drops of ${muddiness < 50 ? 'water' : 'mud'}`,
  prepare({ drops, size, muddiness }, shape) {
    const mud = muddiness / 100;
    const diameter = toPixels(size, shape);
    const scatter = createScatter(shape, drops, (stroke, random) => {
      stroke.thickness = diameter * (0.4 + square(random.next()));
      stroke.dx = stroke.thickness * random.between(-0.3, 0.3);
      stroke.dy = stroke.thickness * random.between(0.5, 0.8);
      stroke.opacity = 1;
    });
    const colour = [215 - 150 * mud, 230 - 185 * mud, 240 - 215 * mud] as const;
    return (pixels, { random }) => {
      const mask = evenField(shape, 0);
      scatter(mask, random);
      paint(pixels, shape, mask, colour, 0.6 + 0.3 * mud);
    };
  },
};

const glare: PixelOperator = {
  name: 'glare',
  family: 'weather',
  parameters: [strength('intensity', OPACITY, 85), { name: 'radius', unit: OF_SIDE, min: 12, max: 40 }, ...POSITION],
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
