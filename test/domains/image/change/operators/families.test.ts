import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import type { ParameterValues } from '../../../../../core/recipes/operator.js';
import { changeImages, changePixels } from '../../../../../domains/image/change/apply.js';
import { loadImageOperators } from '../../../../../domains/image/change/operators/index.js';
import type { Image, ImageShape } from '../../../../../domains/image/image.js';
import { sharedPath, testWithData } from '../../../../support/shared-data.js';
import {
  differences,
  distance,
  imageOf,
  inputsOf,
  largestDifference,
  mean,
  RGB_32,
  STORED,
  scenes,
  stepAt,
} from './support.js';

const operators = await loadImageOperators();
const family = (...names: string[]) => operators.filter((operator) => names.includes(operator.family));
const flat = (level: number, shape = RGB_32): Image => imageOf(shape, () => level);
const apply = (images: Image[], operator: string, parameters: ParameterValues): Promise<Image[]> =>
  changePixels(inputsOf(images), [{ operator, parameters }], operators);

test.each<ImageShape>([
  RGB_32,
  { width: 30, height: 42, channels: 3 },
  { width: 7, height: 19, channels: 3 },
  { width: 53, height: 17, channels: 3 },
  { width: 28, height: 27, channels: 1 },
])('JPEG gives exactly the pixels of a real file at $width×$height×$channels', async (shape) => {
  const harsh = imageOf(shape, (x, y, channel) => 255 * (((x * x + 3 * y) >> channel) & 1));
  const images = [harsh, ...scenes(2, shape).map(({ sample }) => sample)];
  const space = shape.channels === 1 ? 'b-w' : 'srgb';
  for (const quality of [1, 5, 23, 50, 77, 100]) {
    const expected = await Promise.all(
      images.map(async ({ data }) => {
        const file = await sharp(data, { raw: shape }).toColourspace(space).jpeg({ quality }).toBuffer();
        return { ...shape, data: await sharp(file).toColourspace(space).raw().toBuffer() };
      }),
    );
    expect(largestDifference(expected, await apply(images, 'jpeg', { quality })), `quality ${quality}`).toBe(0);
  }
});

test('blurs and resamplings leave a flat image flat', async () => {
  const images = [
    flat(201),
    flat(201, { width: 7, height: 7, channels: 1 }),
    flat(201, { width: 130, height: 99, channels: 3 }),
  ];
  const resamplers = operators.filter(({ name }) =>
    ['pixelate', 'resample', 'sharpen', 'elastic', 'interlace'].includes(name),
  );
  for (const operator of [...family('blur', 'geometry'), ...resamplers]) {
    for (const share of [0.13, 1]) {
      const changed = await changePixels(inputsOf(images), [stepAt(operator, share)], operators);
      expect(largestDifference(images, changed), operator.name).toBe(0);
    }
  }
});

test.each([0.5, 0.9, 1.1, 4])('a Gaussian blur of %d%% spreads an edge by that share of the side', async (sigma) => {
  const edge = imageOf({ width: 200, height: 200, channels: 1 }, (x) => (x < 100 ? 0 : 255));
  const [{ data }] = await apply([edge], 'gaussian_blur', { sigma });
  let variance = 0;
  for (let x = 1; x < 200; x++) variance += ((data[x] - data[x - 1]) / 255) * (x - 100) ** 2;
  expect(Math.sqrt(variance) / (2 * sigma)).toBeCloseTo(1, 1);
});

test('defocus spreads a spot over a disc', async () => {
  const spot = imageOf({ width: 101, height: 101, channels: 1 }, (x, y) => (Math.hypot(x - 50, y - 50) < 3 ? 255 : 0));
  const [{ data }] = await apply([spot], 'defocus_blur', { radius: 8 });
  const at = (x: number, y: number): number => data[(50 + y) * 101 + 50 + x];
  expect(at(0, 0) / ((25 * 255) / (Math.PI * 8 ** 2))).toBeCloseTo(1, 1);
  expect([at(4, 0), at(-3, 3), at(12, 0), at(9, 9)]).toEqual([at(0, 0), at(0, 0), 0, 0]);
});

test('pixelating to half the resolution takes the mean of each 2×2 block', async () => {
  const ramp = imageOf(RGB_32, (x, y, channel) => 2 * x + 4 * y + channel);
  const expected = imageOf(RGB_32, (x, y, channel) => 2 * (x & ~1) + 4 * (y & ~1) + 3 + channel);
  expect(await apply([ramp], 'pixelate', { resolution: 50 })).toEqual([expected]);
});

test('Gaussian noise has mean 0 and the stated deviation, and differs between samples', async () => {
  const images = Array.from({ length: 20 }, () => flat(128));
  const noisy = await apply(images, 'gaussian_noise', { sigma: 10 });
  expect(mean(differences(images, noisy))).toBeCloseTo(0, 0);
  expect(distance(images, noisy)).toBeCloseTo(10, 0);
  expect(distance([noisy[0]], [noisy[1]])).toBeGreaterThan(13);
});

test('a pattern is the same on every sample and reaches, but never passes, 16 levels', async () => {
  const images = [flat(128), flat(128)];
  for (const operator of family('pattern')) {
    const changed = await changePixels(inputsOf(images), [stepAt(operator, 1)], operators);
    expect(changed[0], operator.name).toEqual(changed[1]);
    expect(largestDifference(images, changed), operator.name).toBe(16);
  }
});

test.each([32, 224])('a grating reaches a period of two pixels at %d px', async (side) => {
  const shape: ImageShape = { width: side, height: side, channels: 3 };
  const parameters = { amplitude: 16, period: 2, angle: 90, phase: 0, hue: 0, colourfulness: 0 };
  const expected = imageOf(shape, (x) => (x % 2 ? 84 : 116));
  expect(largestDifference([expected], await apply([flat(100, shape)], 'grating', parameters))).toBe(0);
});

test('each occlusion hides the area that it states, so all of them leave most of the image', async () => {
  const shape: ImageShape = { width: 90, height: 64, channels: 3 };
  const input = { sample: flat(255, shape), seed: 3, donor: () => flat(0, shape) };
  let total = 0;
  for (const operator of family('occlusion')) {
    const step = stepAt(operator, 1);
    step.parameters.shade = 0;
    const hidden = (-100 * mean(differences([input.sample], await changePixels([input], [step], operators)))) / 255;
    // Scattered blocks may overlap or cross the border.
    expect(hidden / step.parameters.area, operator.name).toBeGreaterThan(0.75);
    expect(hidden / step.parameters.area, operator.name).toBeLessThan(1.05);
    total += hidden;
  }
  expect(total).toBeLessThan(37);
});

testWithData(
  'on CIFAR-10, each blur and noise can go as far as the severest common corruption of its name',
  async () => {
    const records = gunzipSync(readFileSync(sharedPath('cifar10/test_first5000.bin.gz')));
    const inputs = inputsOf(
      Array.from({ length: 100 }, (_, i) =>
        imageOf(RGB_32, (x, y, channel) => records[i * 3073 + 1 + channel * 1024 + y * 32 + x]),
      ),
    );
    const reference = readFileSync(sharedPath('cifar10c-reference.csv'), 'utf8')
      .split('\n')
      .map((line) => line.split(','));
    for (const operator of STORED.filter(({ family }) => family === 'blur' || family === 'noise')) {
      const severest = Math.min(...reference.filter(([name]) => name === operator.name).map((row) => Number(row[5])));
      const changed = await changeImages(inputs, [stepAt(operator, 1)], operators);
      expect(mean(changed.map(({ fidelity }) => fidelity)), operator.name).toBeLessThan(Math.min(0.8, severest));
    }
  },
);
