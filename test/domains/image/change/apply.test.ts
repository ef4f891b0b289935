import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LEAST_FIDELITY } from '../../../../core/recipes/gate.js';
import type { Step } from '../../../../core/recipes/operator.js';
import { UserError } from '../../../../core/util/errors.js';
import { changeImages, changePixels, describeSteps } from '../../../../domains/image/change/apply.js';
import { loadImageOperators } from '../../../../domains/image/change/operators/index.js';
import { ssim } from '../../../../domains/image/change/ssim.js';
import { imageOf, inputsOf, largestDifference, scenes, stepAt } from './operators/support.js';

const operators = await loadImageOperators();
const inputs = scenes(3);
const rotate: Step = { operator: 'rotate', parameters: { angle: 8 } };
const shift: Step = { operator: 'shift', parameters: { right: 10, down: -5 } };
const zoom: Step = { operator: 'zoom', parameters: { width: 10, height: -10 } };
const blur: Step = { operator: 'gaussian_blur', parameters: { sigma: 2.1234 } };
const noise: Step = { operator: 'gaussian_noise', parameters: { sigma: 9 } };
const jpeg: Step = { operator: 'jpeg', parameters: { quality: 40 } };

test('fidelity is SSIM against the original moved by the geometry alone, for any recipe', async () => {
  const untouched = structuredClone(inputs.map(({ sample }) => sample));
  const recipes = fc.shuffledSubarray(operators, { maxLength: 5 });
  await fc.assert(
    fc.asyncProperty(recipes, fc.double({ min: 0, max: 1, noNaN: true }), async (chosen, share) => {
      const steps = chosen.map((operator) => stepAt(operator, share));
      const references = await changePixels(
        inputs,
        steps.filter((_, i) => chosen[i].ungated),
        operators,
      );
      const pixels = await changePixels(inputs, steps, operators);
      for (const [i, { sample: image, fidelity }] of (await changeImages(inputs, steps, operators)).entries()) {
        expect(largestDifference([image], [pixels[i]])).toBe(0);
        expect(fidelity).toBe(Math.max(LEAST_FIDELITY, ssim(references[i], image)));
        expect(image.data.buffer).not.toBe(inputs[i].sample.data.buffer);
      }
    }),
    { seed: 1, numRuns: 80 },
  );
  expect(inputs.map(({ sample }) => sample)).toEqual(untouched);
});

test('a negative SSIM is the least fidelity that an ungated recipe passes with', async () => {
  const stripes = inputsOf([imageOf({ width: 32, height: 32, channels: 1 }, (x) => 128 + 4 * (-1) ** (x + 1))]);
  const parameters = { amplitude: 16, period: 2, angle: 90, phase: 0, hue: 0, colourfulness: 0 };
  const [{ sample: image, fidelity }] = await changeImages(stripes, [{ operator: 'grating', parameters }], operators);
  expect(ssim(stripes[0].sample, image)).toBeLessThan(0);
  expect(fidelity).toBe(LEAST_FIDELITY);
});

test('geometry comes first, wherever its steps stand', async () => {
  expect(await changeImages(inputs, [noise, shift, rotate, blur, zoom], operators)).toEqual(
    await changeImages(inputs, [zoom, rotate, shift, noise, blur], operators),
  );
});

test('geometry zooms, turns clockwise and shifts a spot to where the parameters say', async () => {
  const spot = imageOf({ width: 101, height: 81, channels: 1 }, (x, y) => 255 - 60 * Math.hypot(x - 80, y - 20));
  const [{ data }] = await changePixels(inputsOf([spot]), [shift, rotate, zoom], operators);
  const centroid = (position: (at: number) => number): number =>
    data.reduce((sum, level, at) => sum + level * position(at), 0) / data.reduce((sum, level) => sum + level, 0);
  const [cos, sin] = [Math.cos((8 * Math.PI) / 180), Math.sin((8 * Math.PI) / 180)];
  expect(centroid((at) => at % 101)).toBeCloseTo(50 + 33 * cos + 18 * sin + 10.1, 1);
  expect(centroid((at) => Math.floor(at / 101))).toBeCloseTo(40 + 33 * sin - 18 * cos - 4.05, 1);
});

test('the other steps apply in their order', async () => {
  const [first, second] = [
    await changePixels(inputs, [noise, blur], operators),
    await changePixels(inputs, [blur, noise], operators),
  ];
  expect(largestDifference(first, second)).toBeGreaterThan(10);
});

test('a step keeps its random draw when a random step before it is dropped', async () => {
  const idle: Step = { operator: 'shot_noise', parameters: { sigma: 0 } };
  expect(await changePixels(inputs, [idle, noise], operators)).toEqual(await changePixels(inputs, [noise], operators));
});

test('pixels that are a view on a larger buffer read like a copy of them', async () => {
  const { sample: image } = inputs[0];
  const data = Buffer.concat([Buffer.alloc(5), image.data, Buffer.alloc(5)]).subarray(5, -5);
  expect(await changeImages([{ ...inputs[0], sample: { ...image, data } }], [noise], operators)).toEqual(
    await changeImages([inputs[0]], [noise], operators),
  );
});

test('an empty batch gives an empty result', async () => {
  expect(await changeImages([], [rotate, jpeg], operators)).toEqual([]);
});

test.each([
  [[blur, rotate, jpeg], 'Rotate 8° clockwise, then blur by 2.1% of the side and compress as JPEG at quality 40'],
  [[blur, noise, jpeg], 'Blur by 2.1% of the side, add Gaussian noise of 9 levels and compress as JPEG at quality 40'],
  [[shift, rotate], 'Rotate 8° clockwise and shift 10% right and 5% up'],
  [[], 'Leave the image unchanged'],
])('a recipe reads as a sentence in the order applied (%#)', (steps, sentence) => {
  expect(describeSteps(steps, operators)).toBe(sentence);
});

test.each<[Step, string]>([
  [{ operator: 'motion_blur', parameters: { length: 2, angle: -10 } }, 'Add motion blur of 2% of the side at -10°'],
  [
    { operator: 'shadow', parameters: { darkening: 9, angle: -90, offset: 0, softness: 5 } },
    'Cast a hard shadow of 9% from the top',
  ],
  [{ operator: 'snow', parameters: { flakes: 20, size: 1, angle: 90 } }, 'Add snow of 20 small flakes'],
  [{ operator: 'mirror', parameters: { horizontal: 1, vertical: 0 } }, 'Mirror left to right'],
  [{ operator: 'low_light', parameters: { stops: 4, gain: 75 } }, 'Shoot in 4 stops less light with 3 stops more gain'],
])('a step reads as what it does (%#)', (step, sentence) => {
  expect(describeSteps([step], operators)).toBe(sentence);
});

test('a patch comes from the middle of a donor of any shape', async () => {
  const side = fc.integer({ min: 12, max: 90 });
  const step: Step = { operator: 'sample_patch', parameters: { area: 9, x: 0, y: 0 } };
  await fc.assert(
    fc.asyncProperty(side, side, async (width, height) => {
      const reach = 0.3 * Math.min(width, height);
      const isMiddle = (x: number, y: number): boolean =>
        Math.max(Math.abs(x - width / 2), Math.abs(y - height / 2)) < reach;
      const donor = imageOf({ width, height, channels: 3 }, (x, y, channel) => (isMiddle(x, y) ? 200 + channel : 9));
      const shape = { width: 40, height: 30, channels: 3 } as const;
      const changed = await changePixels(
        [{ sample: imageOf(shape, () => 0), seed: 0, donor: () => donor }],
        [step],
        operators,
      );
      const expected = imageOf(shape, (x, y, channel) => (x < 12 && y < 9 ? 200 + channel : 0));
      expect(largestDifference([expected], changed)).toBe(0);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test.each<[Step[], RegExp]>([
  [[{ operator: 'hail', parameters: {} }], /unknown image operator "hail".*AEB_OPERATORS/],
  [[rotate, rotate], /rotate twice/],
  [[{ operator: 'rotate', parameters: { angle: 181 } }], /angle = 181.*-180 to 180/],
  [[{ operator: 'rotate', parameters: { angle: Number.NaN } }], /angle = NaN/],
  [[{ operator: 'rotate', parameters: {} }], /angle = undefined/],
])('a recipe outside the rules is refused (%#)', async (steps, message) => {
  const error = await changeImages(inputs, steps, operators).catch((caught) => caught);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
});
