import { type ImageShape, valueCount } from '../../image.js';
import { wasm } from '../../wasm/loops.js';
import { addSmoothNoise, evenField, floatsOf, normals } from './kernels/fields.js';
import { hypot, log, square } from './kernels/maths.js';
import { addField } from './kernels/paint.js';
import { LEVELS, OF_SIDE, strength, toPixels } from './parameters.js';
import type { CorruptionName, PixelChange, PixelDefinition } from './types.js';
import { figure, percent } from './words.js';

/** Training on one noise helps with the others. */
export const NOISES: CorruptionName[] = ['gaussian_noise', 'shot_noise', 'speckle_noise', 'impulse_noise'];

/** Normal noise on each value, with a variance that is a polynomial in the value's level. */
function sensorNoise(shape: ImageShape, { constant = 0, linear = 0, quadratic = 0 }): PixelChange {
  const length = valueCount(shape);
  return (pixels, { random }) => wasm().addNoise(pixels, normals(length, random), length, constant, linear, quadratic);
}

const gaussianNoise: PixelDefinition = {
  name: 'gaussian_noise',
  parameters: [strength('sigma', LEVELS, [0, 32], [0, 128])],
  resembles: NOISES,
  describe: ({ sigma }) => `add Gaussian noise of ${figure(sigma)} levels`,
  prepare: ({ sigma }, shape) => sensorNoise(shape, { constant: square(sigma) }),
};

const shotNoise: PixelDefinition = {
  name: 'shot_noise',
  parameters: [strength('sigma', `${LEVELS} at white`, [0, 45], [0, 128])],
  resembles: NOISES,
  describe: ({ sigma }) => `add low-light shot noise of ${figure(sigma)} levels at white`,
  // The normal approximation of photon counts: unlike a Poisson draw, it keeps its pattern as the strength changes.
  prepare: ({ sigma }, shape) => sensorNoise(shape, { linear: square(sigma) / 255 }),
};

const speckleNoise: PixelDefinition = {
  name: 'speckle_noise',
  parameters: [strength('sigma', '% of the level', [0, 25], [0, 100])],
  resembles: NOISES,
  describe: ({ sigma }) => `add speckle noise of ${percent(sigma)}`,
  prepare: ({ sigma }, shape) => sensorNoise(shape, { quadratic: square(sigma / 100) }),
};

const impulseNoise: PixelDefinition = {
  name: 'impulse_noise',
  parameters: [strength('share', '% of the values', [0, 8], [0, 50])],
  resembles: NOISES,
  describe: ({ share }) => `add salt-and-pepper noise to ${percent(share)} of the values`,
  prepare({ share }, shape) {
    // Hits can coincide, so a few more are needed than the share says.
    const hits = -log(1 - share / 100) * valueCount(shape);
    return (pixels, { random }) => wasm().addImpulses(pixels, valueCount(shape), hits, random.uint32());
  },
};

const filmGrain: PixelDefinition = {
  name: 'film_grain',
  parameters: [
    strength('sigma', LEVELS, [0, 32], [0, 128]),
    { name: 'size', unit: OF_SIDE, min: 0.2, max: 4, log: true, limits: [0.05, 10] },
  ],
  resembles: NOISES,
  describe: ({ sigma, size }) => `add ${size < 1.5 ? 'fine' : 'coarse'} film grain of ${figure(sigma)} levels`,
  prepare:
    ({ sigma, size }, shape) =>
    (pixels, { random }) => {
      const field = evenField(shape, 0);
      addSmoothNoise(field, shape, hypot(1, toPixels(size, shape)), 1, random);
      addField(pixels, shape, field, [sigma, sigma, sigma]);
    },
};

const rowNoise: PixelDefinition = {
  name: 'row_noise',
  parameters: [strength('sigma', LEVELS, [0, 28], [0, 128])],
  resembles: NOISES,
  describe: ({ sigma }) => `add sensor banding of ${figure(sigma)} levels to the rows`,
  prepare({ sigma }, shape) {
    const { width, height } = shape;
    const ones = floatsOf(width, () => 1);
    return (pixels, { random }) => {
      const field = evenField(shape, 0);
      wasm().addOuterProduct(field, ones, width, normals(height, random), height);
      addField(pixels, shape, field, [sigma, sigma, sigma]);
    };
  },
};

export const noiseOperators = [gaussianNoise, shotNoise, speckleNoise, impulseNoise, filmGrain, rowNoise];
