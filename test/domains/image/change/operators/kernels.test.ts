import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LEAST_FIDELITY } from '../../../../../core/recipes/gate.js';
import type { ParameterValues } from '../../../../../core/recipes/operator.js';
import { range, sum } from '../../../../../core/util/arrays.js';
import { sha256 } from '../../../../../core/util/hash.js';
import { Random } from '../../../../../core/util/random.js';
import { changeImages, changePixels } from '../../../../../domains/image/change/apply.js';
import { loadImageOperators } from '../../../../../domains/image/change/operators/index.js';
import {
  discKernel,
  echoKernel,
  type Kernel,
  lineKernel,
} from '../../../../../domains/image/change/operators/kernels/convolve.js';
import { evenField } from '../../../../../domains/image/change/operators/kernels/fields.js';
import { cubic, LUMA, mirrored } from '../../../../../domains/image/change/operators/kernels/maths.js';
import { createScatter } from '../../../../../domains/image/change/operators/kernels/strokes.js';
import type { ImageOperator } from '../../../../../domains/image/change/operators/types.js';
import type { Image, ImageShape } from '../../../../../domains/image/image.js';
import { floatsAt, levelsAt, reserve, withWorkspace } from '../../../../../domains/image/wasm/workspace.js';
import { differences, imageOf, inputsOf, largestDifference, mean, STORED, speckled, stepAt } from './support.js';

const operators = await loadImageOperators();
const apply = (images: Image[], operator: string, parameters: ParameterValues): Promise<Image[]> =>
  changePixels(inputsOf(images), [{ operator, parameters }], operators);

const levelAt = ({ data, width, channels }: Image, x: number, y: number, channel: number): number =>
  data[(y * width + x) * channels + channel];
const mirroredAt = (image: Image, x: number, y: number, channel: number): number =>
  levelAt(image, mirrored(x, image.width), mirrored(y, image.height), channel);
const sideOf = ({ width, height }: Image): number => Math.min(width, height);
const sumOver = (count: number, from: number, term: (index: number) => number): number =>
  sum(range(count, from).map(term));

function bilinear(image: Image, x: number, y: number, channel: number): number {
  const [u, v] = [Math.min(image.width - 1, Math.max(0, x)), Math.min(image.height - 1, Math.max(0, y))];
  const weight = (distance: number): number => 1 - Math.abs(distance);
  return sumOver(2, Math.floor(v), (row) =>
    sumOver(
      2,
      Math.floor(u),
      (column) => weight(u - column) * weight(v - row) * mirroredAt(image, column, row, channel),
    ),
  );
}

type Definition = (image: Image) => (x: number, y: number, channel: number) => number;

const convolved =
  (kernelOf: (side: number) => Kernel): Definition =>
  (image) => {
    const { reach, weights } = kernelOf(sideOf(image));
    const side = 2 * reach + 1;
    return (x, y, channel) =>
      weights.reduce(
        (total, weight, i) =>
          total + weight * mirroredAt(image, x + (i % side) - reach, y + Math.floor(i / side) - reach, channel),
        0,
      ) / sum(weights);
  };

const rotated: Definition = (image) => (x, y, channel) => {
  const [cos, sin] = [Math.cos(Math.PI / 12), Math.sin(Math.PI / 12)];
  const [centreX, centreY] = [(image.width - 1) / 2, (image.height - 1) / 2];
  const u = Math.round(64 * (centreX + cos * (x - centreX) + sin * (y - centreY))) / 64;
  const v = Math.round(64 * (centreY + cos * (y - centreY) - sin * (x - centreX))) / 64;
  return sumOver(4, Math.floor(v) - 1, (row) =>
    sumOver(
      4,
      Math.floor(u) - 1,
      (column) => cubic(u - column) * cubic(v - row) * mirroredAt(image, column, row, channel),
    ),
  );
};

const blurred: Definition = (image) => (x, y, channel) => {
  const sigma = 0.04 * sideOf(image);
  const reach = Math.max(1, Math.floor(3 * sigma));
  const along = (centre: number, size: number, level: (at: number) => number): number => {
    const inside = range(2 * reach + 1, centre - reach).filter((at) => at >= 0 && at < size);
    const weights = inside.map((at) => Math.exp(-0.5 * ((at - centre) / sigma) ** 2));
    return sum(inside.map((at, i) => weights[i] * level(at))) / sum(weights);
  };
  return along(y, image.height, (row) => along(x, image.width, (column) => levelAt(image, column, row, channel)));
};

const lowContrast: Definition = (image) => {
  const middle = sum(image.data) / image.data.length;
  return (x, y, channel) => (levelAt(image, x, y, channel) + middle) / 2;
};

const saturated: Definition = (image) => (x, y, channel) => {
  const level = levelAt(image, x, y, channel);
  return image.channels === 1 ? level : 2 * level - sumOver(3, 0, (from) => LUMA[from] * levelAt(image, x, y, from));
};

const fringed: Definition = (image) => (x, y, channel) => {
  const share = image.channels === 1 ? 0 : 0.1 * (1 - channel);
  return bilinear(image, x + share * (x - (image.width - 1) / 2), y + share * (y - (image.height - 1) / 2), channel);
};

const vignetted: Definition = (image) => (x, y, channel) => {
  const { width, height } = image;
  const share = ((2 * x + 1 - width) ** 2 + (2 * y + 1 - height) ** 2) / (width ** 2 + height ** 2);
  return levelAt(image, x, y, channel) * (1 - 0.8 * share);
};

const dithered: Definition = (image) => (x, y, channel) => {
  const order = [0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5][4 * (y % 4) + (x % 4)];
  return 40 * Math.floor(levelAt(image, x, y, channel) / 40 + (order + 0.5) / 16);
};

test.each<[string, ParameterValues, Definition]>([
  ['rotate', { angle: 15 }, rotated],
  ['gaussian_blur', { sigma: 4 }, blurred],
  ['defocus_blur', { radius: 8 }, convolved((side) => discKernel(0.08 * side))],
  ['motion_blur', { length: 25, angle: 70 }, convolved((side) => lineKernel(0.25 * side, 70))],
  ['double_image', { distance: 14, angle: 200 }, convolved((side) => echoKernel(0.14 * side, 200, 0.45))],
  [
    'interlace',
    { shift: 9 },
    (image) => (x, y, channel) => bilinear(image, x + 0.09 * sideOf(image) * ((y % 2) - 0.5), y, channel),
  ],
  ['colour_fringes', { shift: 5 }, fringed],
  ['gamma', { gamma: 1.4 }, (image) => (x, y, channel) => 255 * (levelAt(image, x, y, channel) / 255) ** 1.4],
  ['contrast', { change: -50 }, lowContrast],
  ['saturation', { change: 100 }, saturated],
  ['vignette', { darkening: 80 }, vignetted],
  ['dither', { step: 40 }, dithered],
])('%s follows its plain definition at any size', async (operator, parameters, definition) => {
  const side = fc.integer({ min: 1, max: 37 });
  const shapes = fc.record({ width: side, height: side, channels: fc.constantFrom<1 | 3>(1, 3) });
  await fc.assert(
    fc.asyncProperty(shapes, async (shape) => {
      const image = speckled(shape);
      const expected = [imageOf(shape, definition(image))];
      // A bilinear position is off by up to 1/256 pixel along each axis.
      const tolerance = operator === 'colour_fringes' ? 2 : 1;
      expect(largestDifference(expected, await apply([image], operator, parameters))).toBeLessThanOrEqual(tolerance);
    }),
    { seed: 1, numRuns: 12 },
  );
});

test.each([
  [9, 2],
  [-9, 7],
  [3, -10],
  [0, 10],
])('a stroke that reaches (%d, %d) covers an ellipse around its centre', (dx, dy) => {
  const shape: ImageShape = { width: 61, height: 50, channels: 1 };
  const mask = withWorkspace(() => {
    const field = evenField(shape, 0);
    const scatter = createScatter(shape, { perSquare: 50 / 61 }, (stroke, _, add) => {
      Object.assign(stroke, { dx, dy, thickness: 3, opacity: 0.5 });
      add();
    });
    scatter(field, Object.assign(new Random(), { next: () => 0.4 }));
    return Array.from(floatsAt(field, 61 * 50));
  });
  const centroid = (position: (at: number) => number): number =>
    sum(mask.map((share, at) => share * position(at))) / sum(mask);
  const [x, y] = [(at: number) => (at % 61) + 0.5 - 24.4, (at: number) => Math.floor(at / 61) + 0.5 - 20];
  expect(sum(mask) / (0.5 * Math.PI * 1.5 * Math.max(Math.abs(dx), Math.abs(dy)))).toBeCloseTo(1, 1);
  expect(Math.hypot(centroid(x), centroid(y))).toBeLessThan(0.1);
  expect(centroid((at) => x(at) * y(at))).toBeCloseTo((dx * dy) / 4, 0);
});

test.each([
  [9, -6, 5],
  [0, 12, 0.5],
  [0, 0, 8],
])('a soft stroke that reaches (%d, %d) and is %d thick keeps its centre and its total', (dx, dy, thickness) => {
  const shape: ImageShape = { width: 50, height: 50, channels: 1 };
  const mask = withWorkspace(() => {
    const field = evenField(shape, 0);
    const scatter = createScatter(shape, { perSquare: 1, soft: true }, (stroke, _, add) => {
      Object.assign(stroke, { x: 24.3, y: 20, dx, dy, thickness, opacity: 1 });
      add();
    });
    scatter(field, new Random());
    return Array.from(floatsAt(field, 50 * 50));
  });
  const ellipse = ((Math.PI * thickness) / 2) * Math.hypot(dx, dy, thickness / 2);
  expect(sum(mask) / (ellipse / 3)).toBeCloseTo(1, 1);
  expect(sum(mask.map((share, at) => share * ((at % 50) + 0.5))) / sum(mask)).toBeCloseTo(24.3, 0);
  expect(sum(mask.map((share, at) => share * (Math.floor(at / 50) + 0.5))) / sum(mask)).toBeCloseTo(20, 1);
});

test('Gaussian noise is normal, and neighbouring values are independent', async () => {
  const images = [imageOf({ width: 200, height: 200, channels: 3 }, () => 128)];
  const draws = differences(images, await apply(images, 'gaussian_noise', { sigma: 25 })).map((value) => value / 25);
  expect(Math.abs(mean(draws.map((value) => value ** 4)) - 3)).toBeLessThan(0.25);
  for (const lag of [1, 2, 3, 4, 600]) {
    expect(Math.abs(mean(draws.slice(lag).map((value, i) => value * draws[i])))).toBeLessThan(0.01);
  }
});

test.each([
  ['shot_noise', 40, 20],
  ['speckle_noise', 25, 16],
])('%s of %d has a deviation of %d at level 64', async (operator, sigma, deviation) => {
  const images = [imageOf({ width: 99, height: 99, channels: 1 }, () => 64)];
  const draws = differences(images, await apply(images, operator, { sigma }));
  expect(Math.sqrt(mean(draws.map((value) => value ** 2)))).toBeCloseTo(deviation, 0);
});

const linearLight = (level: number): number => ((level / 255 + 0.055) / 1.055) ** 2.4;

test.each<[number, number, number, 1 | 3]>([
  [2, 100, 128, 3],
  [4, 50, 200, 3],
  [4, 100, 70, 1],
])(
  '%d stops less light at a gain of %d give the counts of a sensor at level %d',
  async (stops, gain, level, channels) => {
    const images = [imageOf({ width: 150, height: 150, channels }, () => level)];
    const [{ data }] = await apply(images, 'low_light', { stops, gain });
    const electrons = Array.from(data, (value) => (4000 * linearLight(value)) / 2 ** ((stops * gain) / 100));
    const expected = (4000 * linearLight(level)) / 2 ** stops;
    expect(mean(electrons) / expected).toBeCloseTo(1, 1);
    // Shot and read noise, less what the picture had in full light.
    const variance = expected * (1 - 2 ** -stops) + 1.5 ** 2 * (1 - 4 ** -stops);
    expect(mean(electrons.map((count) => (count - expected) ** 2)) / variance).toBeCloseTo(1, 1);
  },
);

test('full light leaves each level as it is', async () => {
  const images = [imageOf({ width: 256, height: 1, channels: 3 }, (x) => x)];
  expect(await apply(images, 'low_light', { stops: 0, gain: 50 })).toEqual(images);
});

test('impulse noise makes the stated share black or white, half and half', async () => {
  const [{ data }] = await apply([imageOf({ width: 200, height: 200, channels: 1 }, () => 99)], 'impulse_noise', {
    share: 8,
  });
  for (const extreme of [0, 255])
    expect(data.filter((level) => level === extreme).length / data.length).toBeCloseTo(0.04, 2);
});

const SHAPES: ImageShape[] = [
  { width: 32, height: 32, channels: 3 },
  { width: 7, height: 9, channels: 3 },
  { width: 29, height: 35, channels: 1 },
  { width: 75, height: 61, channels: 3 },
];

async function hashOf(chosen: ImageOperator[], before = () => {}): Promise<string> {
  const hashes: string[] = [];
  for (const input of SHAPES.flatMap((shape) => inputsOf([speckled(shape)]))) {
    for (const operator of chosen) {
      before();
      const [{ sample: image, fidelity }] = await changeImages([input], [stepAt(operator, 0.8)], operators);
      hashes.push(`${sha256(image.data)} ${fidelity === LEAST_FIDELITY ? 0 : fidelity}`);
    }
  }
  return sha256(hashes.join()).slice(0, 16);
}

test('pixels and fidelities are the same on every machine', async () => {
  // Changing an operator changes these values, and with them what stored recipes give when they are replayed.
  expect(await hashOf(STORED)).toBe('d936d9efd2f241c5');
  expect(await hashOf(operators)).toBe('7cd01b9d218be90c');
});

test('no result depends on what the workspace held before', async () => {
  const after = (byte: number): Promise<string> =>
    hashOf(operators, () => withWorkspace(() => levelsAt(reserve(1 << 19), 1 << 19).fill(byte)));
  // As floats, the second is NaN.
  expect(await after(0)).toBe(await after(255));
});

test('no operator uses maths whose last bits depend on the engine', () => {
  const folder = 'domains/image/change/operators';
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'));
  const inexact = /Math\.(a?(sin|cos|tan)|exp|log|pow|hypot|cbrt)| \*\* |\.normal\(/;
  expect(files).toContain('noise.ts');
  expect(files.filter((name) => inexact.test(readFileSync(join(folder, name), 'utf8')))).toEqual([]);
});

test('an image that makes the memory grow in mid-recipe changes as it does afterwards', async () => {
  const shape: ImageShape = { width: 1500, height: 1100, channels: 3 };
  const inputs = inputsOf([{ ...shape, data: new Uint8Array(1500 * 1100 * 3).fill(90).fill(200, 3e6) }]);
  const names = ['rotate', 'sample_patch', 'snow', 'gaussian_blur'];
  const steps = operators.filter(({ name }) => names.includes(name)).map((operator) => stepAt(operator, 0.5));
  const [[first], [second]] = [
    await changeImages(inputs, steps, operators),
    await changeImages(inputs, steps, operators),
  ];
  expect(Buffer.compare(first.sample.data, second.sample.data)).toBe(0);
  expect(first.fidelity).toBe(second.fidelity);
  expect(first.fidelity).toBeGreaterThan(0.8);
  expect(first.fidelity).toBeLessThan(1);
});
