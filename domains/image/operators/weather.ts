import type { Random } from '../../../core/random.js';
import type { ImageShape } from '../image.js';
import { createClouds, fieldOf } from './kernels/fields.js';
import { drawStroke, paint, type Stroke } from './kernels/paint.js';
import { angle, OF_SIDE, POSITION, strength, toPixels, toRadians } from './parameters.js';
import type { PixelOperator } from './types.js';
import { figure, percent, place } from './words.js';

const OPACITY = '% opacity';

/** Adds strokes at random places to a mask: `perSquare` of them for each square of the shorter side. */
function createScatter(
  shape: ImageShape,
  perSquare: number,
  style: (stroke: Stroke, random: Random) => void,
): (mask: Float64Array, random: Random) => void {
  const { width, height } = shape;
  const count = (perSquare * Math.max(width, height)) / Math.min(width, height);
  const stroke: Stroke = { x: 0, y: 0, dx: 0, dy: 0, thickness: 0, opacity: 0 };
  return (mask, random) => {
    for (let left = count; left > 0; left--) {
      stroke.x = random.next() * width;
      stroke.y = random.next() * height;
      style(stroke, random);
      // A fractional count fades the last stroke in.
      if (left < 1) stroke.opacity *= left;
      drawStroke(mask, shape, stroke);
    }
  };
}

/** Turns noise of unit variance into a mask, in place. */
function toMask(field: Float64Array, mean: number, spread: number): Float64Array {
  for (let i = 0; i < field.length; i++) field[i] = mean + spread * field[i];
  return field;
}

const fog: PixelOperator = {
  name: 'fog',
  family: 'weather',
  parameters: [strength('density', OPACITY, 60), { name: 'patchiness', unit: '% of the density', min: 5, max: 35 }],
  resembles: ['fog', 'contrast', 'brightness', 'frost'],
  describe: ({ density, patchiness }) => `add ${patchiness < 20 ? 'even' : 'patchy'} fog of ${percent(density)}`,
  prepare({ density, patchiness }, shape) {
    const clouds = createClouds(shape, toPixels(55, shape), 3);
    const colour = [205, 208, 212] as const;
    return (pixels, { random }) => paint(pixels, toMask(clouds(random), 1, patchiness / 100), colour, density / 100);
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
    const [cos, sin] = [Math.cos(toRadians(angle)), Math.sin(toRadians(angle))];
    const diameter = toPixels(size, shape);
    const scatter = createScatter(shape, flakes, (stroke, random) => {
      // Most flakes are far away, small and faint.
      const nearness = random.next();
      stroke.thickness = diameter * (0.45 + nearness * nearness);
      stroke.dx = stroke.thickness * cos;
      stroke.dy = stroke.thickness * sin;
      stroke.opacity = 0.55 + 0.35 * nearness;
    });
    const mask = new Float64Array(shape.width * shape.height);
    const colour = [250, 251, 255] as const;
    return (pixels, { random }) => {
      // The flakes too far away to tell apart make a haze.
      scatter(mask.fill(flakes / 1000), random);
      paint(pixels, mask, colour, 1);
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
    const [cos, sin] = [Math.cos(toRadians(angle)), Math.sin(toRadians(angle))];
    const [reach, thickness] = [toPixels(length / 2, shape), toPixels(1.2, shape)];
    const scatter = createScatter(shape, streaks, (stroke, random) => {
      const nearness = 0.4 + 0.8 * random.next();
      stroke.thickness = thickness * nearness;
      stroke.dx = reach * nearness * cos;
      stroke.dy = reach * nearness * sin;
      stroke.opacity = 0.6 * nearness;
    });
    const mask = new Float64Array(shape.width * shape.height);
    const colour = [222, 228, 238] as const;
    return (pixels, { random }) => {
      scatter(mask.fill(0), random);
      paint(pixels, mask, colour, 1);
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
    const clouds = createClouds(shape, toPixels(25, shape), 4);
    const [reach, thickness] = [toPixels(7, shape), toPixels(0.9, shape)];
    const needles = createScatter(shape, 110, (stroke, random) => {
      stroke.dx = reach * random.between(-1, 1);
      stroke.dy = reach * random.between(-1, 1);
      stroke.thickness = thickness;
      stroke.opacity = 0.6;
    });
    const colour = [222, 236, 248] as const;
    return (pixels, { random }) => {
      const mask = toMask(clouds(random), 0.7, 0.25);
      needles(mask, random);
      paint(pixels, mask, colour, density / 100);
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
      stroke.thickness = diameter * (0.4 + random.next() ** 2);
      stroke.dx = stroke.thickness * random.between(-0.3, 0.3);
      stroke.dy = stroke.thickness * random.between(0.5, 0.8);
      stroke.opacity = 1;
    });
    const mask = new Float64Array(shape.width * shape.height);
    const colour = [215 - 150 * mud, 230 - 185 * mud, 240 - 215 * mud] as const;
    return (pixels, { random }) => {
      scatter(mask.fill(0), random);
      paint(pixels, mask, colour, 0.6 + 0.3 * mud);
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
    const mask = fieldOf(shape, (u, v) => 1 / (1 + ((u - sunX) ** 2 + (v - sunY) ** 2) / (radius / 100) ** 2));
    const colour = [255, 248, 225] as const;
    return (pixels) => paint(pixels, mask, colour, intensity / 100);
  },
};

export const weatherOperators = [fog, snow, rain, frost, spatter, glare];
