import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { openResNet20, readTestImages, topClass } from '../../../../bench/cifar-reference.js';
import { Random } from '../../../../core/util/random.js';
import { type SquareSample, squareAttack } from '../../../../domains/image/change/square-attack.js';
import type { Image } from '../../../../domains/image/image.js';
import { evaluationOptions } from '../../../../domains/image/options.js';
import { sharedPath, testWithData } from '../../../support/shared-data.js';

const flat = (level: number, seed: number): SquareSample => ({
  image: { width: 8, height: 6, channels: 3, data: new Uint8Array(144).fill(level) },
  label: 0,
  seed,
});

/** Class 1 wins once the mean level passes 128. */
const byBrightness = async (images: Image[]): Promise<number[][]> =>
  images.map(({ data }) => [0, data.reduce((a, b) => a + b) / data.length - 128]);

const largestChange = (a: Uint8Array, b: Uint8Array): number =>
  Math.max(...Array.from(a, (level, i) => Math.abs(level - b[i])));

test('it climbs to a break that chance would not find, and spends the whole budget where there is none', async () => {
  let asked = 0;
  const [near, far] = await squareAttack([flat(122, 1), flat(119, 2)], { epsilon: 8, queries: 600 }, (images) => {
    asked += images.length;
    return byBrightness(images);
  });
  expect(near).toMatchObject({ broken: true, prediction: 1 });
  expect(near.queries).toBeLessThan(600);
  expect(far).toMatchObject({ broken: false, prediction: 0, queries: 600 });
  expect(asked).toBe(near.queries + far.queries);
});

test('a sample gets the same result alone as in a batch', async () => {
  const options = { epsilon: 8, queries: 100 };
  const batch = await squareAttack([flat(127, 1), flat(123, 2), flat(10, 3)], options, byBrightness);
  expect(await squareAttack([flat(123, 2)], options, byBrightness)).toEqual([batch[1]]);
});

test('every query stays within epsilon, for any shape and at black and white', async () => {
  const side = fc.integer({ min: 1, max: 9 });
  await fc.assert(
    fc.asyncProperty(
      side,
      side,
      fc.constantFrom(1, 3),
      fc.integer({ min: 1, max: 60 }),
      fc.nat(),
      async (width, height, channels, epsilon, seed) => {
        const random = new Random(seed);
        const data = new Uint8Array(width * height * channels).map(() => random.pick([0, 1, 128, 254, 255]));
        const image = { width, height, channels, data: data.slice() };
        await squareAttack([{ image, label: 0, seed }], { epsilon, queries: 12 }, async ([query]) => {
          expect(largestChange(query.data, data)).toBeLessThanOrEqual(epsilon);
          return [[0, -1 - random.next()]];
        });
        expect(image.data).toEqual(data);
      },
    ),
    { seed: 1 },
  );
});

test('an epsilon given as a fraction is refused', () => {
  expect(() => evaluationOptions.parse({ attackEpsilon: 8 / 255 })).toThrow('attackEpsilon');
});

testWithData('breaks of ResNet-20 at 2/255 still hold after saving as PNG and reading back', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'aeb-square-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const score = await openResNet20(sharedPath());
  const { images, labels } = readTestImages(sharedPath(), 10);
  const clean = (await score(images)).map(topClass);
  const samples = images
    .map((image, i) => ({ image, label: labels[i], seed: i }))
    .filter(({ label }, i) => clean[i] === label);

  const results = await squareAttack(samples, { epsilon: 2, queries: 300 }, score);

  expect(results.filter(({ broken }) => broken).length).toBeGreaterThanOrEqual(3);
  for (const [i, { image, prediction, broken }] of results.entries()) {
    const file = join(folder, `${i}.png`);
    await sharp(image.data, { raw: { width: 32, height: 32, channels: 3 } }).toFile(file);
    const data = await sharp(file).raw().toBuffer();
    expect(largestChange(data, samples[i].image.data)).toBe(2);
    expect(topClass((await score([{ ...image, data }]))[0])).toBe(prediction);
    expect(broken).toBe(prediction !== samples[i].label);
  }
});
