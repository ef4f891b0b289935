// What falls between the camera and its subject.
import type { ParameterSpec, ParameterValues } from '../../../../core/recipes/operator.js';
import type { Random } from '../../../../core/util/random.js';
import type { ImageShape } from '../../image.js';
import type { Address } from '../../wasm/loops.js';
import { evenField } from './kernels/fields.js';
import { direction, hypot, type Rgb, square } from './kernels/maths.js';
import { paint } from './kernels/paint.js';
import { createScatter } from './kernels/strokes.js';
import { angle, OF_SIDE, PER_SQUARE, strength, toPixels } from './parameters.js';
import type { PixelChange, PixelDefinition } from './types.js';
import { degrees, figure } from './words.js';

type Draw = (mask: Address, random: Random) => void;

/** At 1, all lie in one plane and are drawn as sharp, flat shapes. */
const DEPTH: ParameterSpec = {
  name: 'depth',
  unit: 'farthest to nearest distance',
  min: 3,
  max: 6,
  limits: [1, 10],
  absent: 1,
};

/** Particles as they look at the nearest distance, in pixels. */
interface Particles {
  perSquare: number;
  depth: number;
  diameter: number;
  /** Half of the way that they fall during the shot. */
  reach: number;
  /** The diameter of a point that is out of focus. */
  defocus: number;
  angle: number;
  /** How far their directions differ, as a slope. */
  flutter: number;
  opacity: number;
}

/** Farther particles are more, smaller, slower and sharper, since the camera is focused on what lies behind them. */
function inDepth(shape: ImageShape, particles: Particles): Draw {
  const { perSquare, depth, diameter, reach, defocus, flutter, opacity } = particles;
  const [cos, sin] = direction(particles.angle);
  return createScatter(
    shape,
    { perSquare: (perSquare * (1 + square(depth))) / 2, soft: true },
    (stroke, random, add) => {
      const nearness = 1 / Math.sqrt(1 + (square(depth) - 1) * random.next());
      const own = diameter * nearness * random.between(0.5, 1.5);
      const [along, aside] = [reach * nearness * random.between(0.6, 1.4), flutter * random.between(-1, 1)];
      stroke.thickness = hypot(own, defocus * square(nearness));
      stroke.dx = along * (cos - aside * sin);
      stroke.dy = along * (sin + aside * cos);
      stroke.opacity = (opacity * random.between(0.4, 1) * own) / stroke.thickness;
      add();
    },
  );
}

/** `haze` is the opacity of those that are too far away to tell apart. */
function fall(shape: ImageShape, draw: Draw, colour: Rgb, haze: number): PixelChange {
  return (pixels, { random }) => {
    const mask = evenField(shape, haze);
    draw(mask, random);
    paint(pixels, shape, mask, colour, 1);
  };
}

function flatFlakes({ flakes, size, angle }: ParameterValues, shape: ImageShape): Draw {
  const [cos, sin] = direction(angle);
  const diameter = toPixels(size, shape);
  return createScatter(shape, { perSquare: flakes }, (stroke, random, add) => {
    const nearness = random.next();
    stroke.thickness = diameter * (0.45 + nearness * nearness);
    stroke.dx = stroke.thickness * cos;
    stroke.dy = stroke.thickness * sin;
    stroke.opacity = 0.55 + 0.35 * nearness;
    add();
  });
}

export const snow: PixelDefinition = {
  name: 'snow',
  parameters: [
    strength('flakes', PER_SQUARE, [0, 160], [0, 600]),
    { name: 'size', unit: OF_SIDE, min: 1, max: 3, limits: [0.2, 8] },
    angle(130, 50),
    DEPTH,
  ],
  resembles: ['snow', 'spatter', 'frost', 'brightness', 'impulse_noise'],
  describe: ({ flakes, size, depth }) =>
    `add snow of ${figure(flakes)} ${size < 2 ? 'small' : 'large'} flakes${depth > 1 ? ' with more behind' : ''}`,
  prepare(parameters, shape) {
    const { flakes, size, angle, depth } = parameters;
    const diameter = toPixels(size, shape);
    const particles = {
      perSquare: flakes,
      depth,
      diameter: 1.3 * diameter,
      reach: 1.1 * diameter,
      defocus: 2.6 * diameter,
      angle,
      flutter: 0.45,
      opacity: 1.15,
    };
    const draw = depth > 1 ? inDepth(shape, particles) : flatFlakes(parameters, shape);
    return fall(shape, draw, [250, 251, 255], flakes / 1000);
  },
};

function flatStreaks({ streaks, length, angle }: ParameterValues, shape: ImageShape): Draw {
  const [cos, sin] = direction(angle);
  const [reach, thickness] = [toPixels(length / 2, shape), toPixels(1.2, shape)];
  return createScatter(shape, { perSquare: streaks }, (stroke, random, add) => {
    const nearness = 0.4 + 0.8 * random.next();
    stroke.thickness = thickness * nearness;
    stroke.dx = reach * nearness * cos;
    stroke.dy = reach * nearness * sin;
    stroke.opacity = 0.6 * nearness;
    add();
  });
}

export const rain: PixelDefinition = {
  name: 'rain',
  parameters: [
    strength('streaks', PER_SQUARE, [0, 140], [0, 600]),
    { name: 'length', unit: OF_SIDE, min: 10, max: 30, limits: [2, 60] },
    angle(120, 60),
    DEPTH,
  ],
  resembles: ['snow', 'spatter'],
  describe: ({ streaks, angle, depth }) =>
    `add rain of ${figure(streaks)} streaks at ${degrees(angle)}${depth > 1 ? ' with more behind' : ''}`,
  prepare(parameters, shape) {
    const { streaks, length, angle, depth } = parameters;
    const colour = [222, 228, 238] as const;
    if (depth <= 1) return fall(shape, flatStreaks(parameters, shape), colour, 0);
    const [diameter, reach, defocus] = [1, 0.8 * length, 1.6].map((share) => toPixels(share, shape));
    const particles = { perSquare: streaks, depth, diameter, reach, defocus, angle, flutter: 0.05, opacity: 0.55 };
    return fall(shape, inDepth(shape, particles), colour, streaks / 1400);
  },
};
