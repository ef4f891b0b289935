// What settles on the glass in front of the lens.
import type { ParameterValues } from '../../../../core/recipes/operator.js';
import { type ImageShape, pixelCount, valueCount } from '../../image.js';
import { wasm } from '../../wasm/loops.js';
import { reserve } from '../../wasm/workspace.js';
import { displace, noDisplacement } from './kernels/displace.js';
import { cloudField, evenField } from './kernels/fields.js';
import { direction, hypot, square } from './kernels/maths.js';
import { blend, paint } from './kernels/paint.js';
import { createGaussian } from './kernels/separable.js';
import { createScatter, type Style } from './kernels/strokes.js';
import { OF_SIDE, OPACITY, PER_SQUARE, strength, toPixels } from './parameters.js';
import type { PixelChange, PixelDefinition } from './types.js';
import { figure, percent } from './words.js';

const ICE = [222, 236, 248] as const;

function bareNeedles({ density }: ParameterValues, shape: ImageShape): PixelChange {
  const clouds = { cellSize: toPixels(25, shape), octaves: 4, mean: 0.7, spread: 0.25 };
  const [reach, thickness] = [toPixels(7, shape), toPixels(0.9, shape)];
  const needles = createScatter(shape, { perSquare: 110 }, (stroke, random, add) => {
    stroke.dx = reach * random.between(-1, 1);
    stroke.dy = reach * random.between(-1, 1);
    stroke.thickness = thickness;
    stroke.opacity = 0.6;
    add();
  });
  return (pixels, { random }) => {
    const mask = cloudField(shape, clouds, random);
    needles(mask, random);
    paint(pixels, shape, mask, ICE, density / 100);
  };
}

/** A curved stem with pairs of branches that shorten towards its tip. They leave it at 60°, as ice does. */
function fern(pairs: number, shape: ImageShape): Style {
  const [longest, thickness] = [toPixels(24, shape), toPixels(0.55, shape)];
  const [cos, sin] = direction(60);
  return (stroke, random, add) => {
    let { x, y } = stroke;
    const length = longest * random.between(0.3, 1);
    let [headX, headY] = direction(random.between(0, 360));
    const [turnCos, turnSin] = direction(random.between(-60, 60) / pairs);
    const brightness = random.between(0.4, 1);
    const grow = (alongX: number, alongY: number, size: number, opacity: number): void => {
      stroke.x = x + (alongX * size) / 2;
      stroke.y = y + (alongY * size) / 2;
      stroke.dx = 0.75 * alongX * size;
      stroke.dy = 0.75 * alongY * size;
      stroke.opacity = brightness * opacity;
      add();
    };
    stroke.thickness = thickness;
    for (let pair = 0; pair < pairs; pair++) {
      const size = 0.26 * length * (1 - pair / pairs);
      for (let side = -1; side <= 1; side += 2) {
        const own = size * random.between(0.3, 1.2);
        grow(headX * cos - side * headY * sin, headY * cos + side * headX * sin, own, 0.9);
      }
      grow(headX, headY, length / pairs, 1);
      x += (headX * length) / pairs;
      y += (headY * length) / pairs;
      [headX, headY] = [headX * turnCos - headY * turnSin, headY * turnCos + headX * turnSin];
    }
  };
}

/** Ferns and fine rime in patches, which also scatter the light from behind them. */
function ferns({ density, branches }: ParameterValues, shape: ImageShape): PixelChange {
  const pairs = Math.round(branches);
  const patches = { cellSize: toPixels(45, shape), octaves: 3, mean: 0.9, spread: 0.4 };
  const rime = { cellSize: toPixels(0.4, shape), octaves: 1, mean: 0.6, spread: 0.06 };
  const crystals = createScatter(shape, { perSquare: 130, strokesEach: 3 * pairs, soft: true }, fern(pairs, shape));
  const blur = createGaussian(shape, toPixels(1.2, shape));
  return (pixels, { random }) => {
    const [cover, mask] = [cloudField(shape, patches, random), cloudField(shape, rime, random)];
    crystals(mask, random);
    wasm().multiply(mask, cover, pixelCount(shape));
    blend(pixels, shape, mask, blur(pixels), density / 70);
    paint(pixels, shape, mask, ICE, density / 100);
  };
}

export const frost: PixelDefinition = {
  name: 'frost',
  parameters: [
    strength('density', OPACITY, [0, 60], [0, 100]),
    { name: 'branches', unit: 'pairs on a needle', min: 12, max: 20, integer: true, limits: [0, 30], absent: 0 },
  ],
  resembles: ['frost', 'snow', 'fog', 'brightness', 'contrast'],
  describe: ({ density }) => `cover with frost of ${percent(density)}`,
  prepare: (parameters, shape) => (parameters.branches < 0.5 ? bareNeedles : ferns)(parameters, shape),
};

function flatDrops({ drops, size, muddiness }: ParameterValues, shape: ImageShape): PixelChange {
  const mud = muddiness / 100;
  const diameter = toPixels(size, shape);
  const scatter = createScatter(shape, { perSquare: drops }, (stroke, random, add) => {
    stroke.thickness = diameter * (0.4 + square(random.next()));
    stroke.dx = stroke.thickness * random.between(-0.3, 0.3);
    stroke.dy = stroke.thickness * random.between(0.5, 0.8);
    stroke.opacity = 1;
    add();
  });
  const colour = [215 - 150 * mud, 230 - 185 * mud, 240 - 215 * mud] as const;
  return (pixels, { random }) => {
    const mask = evenField(shape, 0);
    scatter(mask, random);
    paint(pixels, shape, mask, colour, 0.6 + 0.3 * mud);
  };
}

const LOBES = 3;

/** Each drop is a small lens out of focus: it shows a shrunken, blurred piece of the scene, which its mud darkens. */
function refractingDrops({ drops, size, muddiness, defocus }: ParameterValues, shape: ImageShape): PixelChange {
  const [diameter, spread] = [toPixels(size, shape), toPixels(defocus, shape)];
  const scatter = createScatter(shape, { perSquare: drops, strokesEach: LOBES, soft: true }, (stroke, random, add) => {
    const own = diameter * (0.4 + 1.6 * square(random.next()));
    for (let lobe = 0; lobe < LOBES; lobe++) {
      const width = own * random.between(0.7, 1.3);
      stroke.thickness = hypot(width, 2 * spread);
      stroke.dx = width * random.between(-0.2, 0.2);
      stroke.dy = width * random.between(0, 0.5);
      stroke.opacity = (0.55 * width) / stroke.thickness;
      add();
      stroke.x += own * random.between(-0.3, 0.3);
      stroke.y += own * random.between(-0.1, 0.4);
    }
  });
  const blur = createGaussian(shape, spread / 3);
  const mud = muddiness / 100;
  return (pixels, { random }) => {
    const [water, slope, seen] = [evenField(shape, 0), noDisplacement(shape), reserve(valueCount(shape))];
    scatter(water, random);
    wasm().slopes(water, shape.width, shape.height, slope.x, slope.y);
    displace(pixels, shape, slope, -0.5 * square(diameter), seen);
    // The upper edge of a drop shows the ground and the lower edge the sky.
    paint(seen, shape, slope.y, [20, 22, 25], 0.12 * diameter);
    paint(seen, shape, slope.y, [235, 240, 245], -0.15 * diameter);
    paint(seen, shape, water, [235, 240, 245], 0.1 * (1 - mud));
    paint(seen, shape, water, [62, 48, 34], mud);
    blend(pixels, shape, water, blur(seen), 5);
  };
}

export const spatter: PixelDefinition = {
  name: 'spatter',
  parameters: [
    strength('drops', PER_SQUARE, [0, 100], [0, 400]),
    { name: 'size', unit: OF_SIDE, min: 3, max: 7, limits: [0.5, 25] },
    { name: 'muddiness', unit: '%', min: 0, max: 100 },
    { name: 'defocus', unit: OF_SIDE, min: 1, max: 4, limits: [0, 10], absent: 0 },
  ],
  resembles: ['spatter', 'snow', 'impulse_noise'],
  describe: ({ drops, muddiness }) => `splash with ${figure(drops)} drops of ${muddiness < 50 ? 'water' : 'mud'}`,
  prepare: (parameters, shape) => (parameters.defocus > 0 ? refractingDrops : flatDrops)(parameters, shape),
};
