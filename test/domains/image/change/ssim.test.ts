import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../../../core/util/random.js';
import { ssim } from '../../../../domains/image/change/ssim.js';
import type { Image, ImageShape } from '../../../../domains/image/image.js';
import { imageOf, mean } from './operators/support.js';

/** The definition, window by window. */
function plainSsim(a: Image, b: Image): number {
  const scores: number[] = [];
  for (let channel = 0; channel < a.channels; channel++) {
    for (let top = 0; top + 7 <= a.height; top++) {
      for (let left = 0; left + 7 <= a.width; left++) {
        const [x, y] = [a, b].map(({ data }) =>
          Array.from(
            { length: 49 },
            (_, i) => data[((top + Math.floor(i / 7)) * a.width + left + (i % 7)) * a.channels + channel],
          ),
        );
        const covariance = (u: number[], v: number[]): number =>
          ((mean(u.map((value, i) => value * v[i])) - mean(u) * mean(v)) * 49) / 48;
        const luminance = (2 * mean(x) * mean(y) + 2.55 ** 2) / (mean(x) ** 2 + mean(y) ** 2 + 2.55 ** 2);
        scores.push(
          (luminance * (2 * covariance(x, y) + 7.65 ** 2)) / (covariance(x, x) + covariance(y, y) + 7.65 ** 2),
        );
      }
    }
  }
  return mean(scores);
}

const square = (channels: 1 | 3): ImageShape => ({ width: 8, height: 8, channels });

test.each([
  [3, 0.9778899582],
  [1, 0.9777557753],
] as const)('matches the check value with %d channels', (channels, expected) => {
  const level = (x: number, y: number, k: number): number => (31 * y + 17 * x + 53 * k) % 256;
  const changed = imageOf(square(channels), (x, y, k) => level(x, y, k) + 10 * ((x * y + k) % 5));
  expect(ssim(imageOf(square(channels), level), changed)).toBeCloseTo(expected, 9);
});

test('matches the check value for flat images', () => {
  expect(
    ssim(
      imageOf(square(3), () => 100),
      imageOf(square(3), () => 110),
    ),
  ).toBeCloseTo(0.9954764441, 9);
});

test('agrees with the definition for any shape and for extreme levels, and is exactly 1 for equal images', () => {
  const side = fc.integer({ min: 7, max: 20 });
  const shapes = fc.record({ width: side, height: side, channels: fc.constantFrom<1 | 3>(1, 3) });
  const levels = fc.constantFrom([255], [0, 255], [254, 255], [0, 3, 77, 128, 200]);
  fc.assert(
    fc.property(shapes, levels, levels, fc.nat(), (shape, first, second, seed) => {
      const random = new Random(seed);
      const [a, b] = [first, second].map((choices) => imageOf(shape, () => random.pick(choices)));
      expect(ssim(a, b)).toBeCloseTo(plainSsim(a, b), 9);
      expect(ssim(a, a)).toBe(1);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('is negative for an inverted image', () => {
  const [a, b] = [0, 1].map((odd) => imageOf(square(1), (x) => 255 * ((x + odd) % 2)));
  expect(ssim(a, b)).toBeLessThan(-0.9);
});

test('refuses a side under 7 pixels, and unequal shapes', () => {
  const small = imageOf({ width: 6, height: 9, channels: 1 }, () => 0);
  expect(() => ssim(small, small)).toThrow(/at least 7 pixels/);
  expect(() =>
    ssim(
      imageOf(square(1), () => 0),
      imageOf(square(3), () => 0),
    ),
  ).toThrow(/equal shapes/);
});
