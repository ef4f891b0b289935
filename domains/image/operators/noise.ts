import type { ImageShape } from '../image.js';
import { createSmoothNoise, fillNormal } from './kernels/fields.js';
import { addField } from './kernels/paint.js';
import { LEVELS, OF_SIDE, strength, toPixels } from './parameters.js';
import type { CorruptionName, PixelChange, PixelOperator } from './types.js';
import { figure, percent } from './words.js';

/** Training on one noise helps with the others. */
export const NOISES: CorruptionName[] = ['gaussian_noise', 'shot_noise', 'speckle_noise', 'impulse_noise'];

function addScaledNoise(pixels: Uint8ClampedArray, noise: Float64Array, deviations: Float64Array): void {
  for (let i = 0; i < pixels.length; i++) {
    const level = pixels[i];
    pixels[i] = (level + noise[i] * deviations[level] + 0.5) | 0;
  }
}

/** Normal noise on each value, with a deviation that depends on the value's level. */
function sensorNoise({ width, height, channels }: ImageShape, deviation: (level: number) => number): PixelChange {
  const deviations = new Float64Array(256).map((_, level) => deviation(level));
  const noise = new Float64Array(width * height * channels);
  return (pixels, { random }) => addScaledNoise(pixels, fillNormal(noise, random), deviations);
}

const gaussianNoise: PixelOperator = {
  name: 'gaussian_noise',
  family: 'noise',
  parameters: [strength('sigma', LEVELS, 32)],
  resembles: NOISES,
  describe: ({ sigma }) => `add Gaussian noise of ${figure(sigma)} levels`,
  prepare: ({ sigma }, shape) => sensorNoise(shape, () => sigma),
};

const shotNoise: PixelOperator = {
  name: 'shot_noise',
  family: 'noise',
  parameters: [strength('sigma', `${LEVELS} at white`, 45)],
  resembles: NOISES,
  describe: ({ sigma }) => `add low-light shot noise of ${figure(sigma)} levels at white`,
  // The normal approximation of photon counts: unlike a Poisson draw, it keeps its pattern as the strength changes.
  prepare: ({ sigma }, shape) => sensorNoise(shape, (level) => sigma * Math.sqrt(level / 255)),
};

const speckleNoise: PixelOperator = {
  name: 'speckle_noise',
  family: 'noise',
  parameters: [strength('sigma', '% of the level', 25)],
  resembles: NOISES,
  describe: ({ sigma }) => `add speckle noise of ${percent(sigma)}`,
  prepare: ({ sigma }, shape) => sensorNoise(shape, (level) => (level * sigma) / 100),
};

const impulseNoise: PixelOperator = {
  name: 'impulse_noise',
  family: 'noise',
  parameters: [strength('share', '% of the values', 8)],
  resembles: NOISES,
  describe: ({ share }) => `add salt-and-pepper noise to ${percent(share)} of the values`,
  prepare:
    ({ share }) =>
    (pixels, { random }) => {
      // Hits can coincide, so a few more are needed than the share says. The last one is faint.
      for (let left = -Math.log(1 - share / 100) * pixels.length; left > 0; left--) {
        const draw = random.int(2 * pixels.length);
        pixels[draw >> 1] += ((draw & 1) * 255 - pixels[draw >> 1]) * Math.min(1, left);
      }
    },
};

const filmGrain: PixelOperator = {
  name: 'film_grain',
  family: 'noise',
  parameters: [strength('sigma', LEVELS, 32), { name: 'size', unit: OF_SIDE, min: 0.2, max: 4, log: true }],
  resembles: NOISES,
  describe: ({ sigma, size }) => `add ${size < 1.5 ? 'fine' : 'coarse'} film grain of ${figure(sigma)} levels`,
  prepare({ sigma, size }, shape) {
    const addNoise = createSmoothNoise(shape, Math.hypot(1, toPixels(size, shape)));
    const field = new Float64Array(shape.width * shape.height);
    const scales = [sigma, sigma, sigma] as const;
    return (pixels, { random }) => {
      addNoise(field.fill(0), random, 1);
      addField(pixels, field, scales);
    };
  },
};

function addToRows(pixels: Uint8ClampedArray, offsets: Float64Array, scale: number): void {
  const rowLength = pixels.length / offsets.length;
  for (let row = 0, at = 0; row < offsets.length; row++) {
    const offset = Math.round(offsets[row] * scale) | 0;
    for (const end = at + rowLength; at < end; at++) pixels[at] += offset;
  }
}

const rowNoise: PixelOperator = {
  name: 'row_noise',
  family: 'noise',
  parameters: [strength('sigma', LEVELS, 28)],
  resembles: NOISES,
  describe: ({ sigma }) => `add sensor banding of ${figure(sigma)} levels to the rows`,
  prepare({ sigma }, { height }) {
    const offsets = new Float64Array(height);
    return (pixels, { random }) => addToRows(pixels, fillNormal(offsets, random), sigma);
  },
};

export const noiseOperators = [gaussianNoise, shotNoise, speckleNoise, impulseNoise, filmGrain, rowNoise];
