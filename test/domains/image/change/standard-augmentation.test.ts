import { expect, test } from 'vitest';
import { cropAndFlip, standardAugment } from '../../../../domains/image/change/standard-augmentation.js';
import type { Image } from '../../../../domains/image/image.js';

const SEEDS = Array.from({ length: 400 }, (_, seed) => seed);

/** 32 × 16. Red is the column and green the row, both counted from 1, so a pixel tells where it came from. */
const grid: Image = {
  width: 32,
  height: 16,
  channels: 3,
  data: Uint8Array.from(Array.from({ length: 512 }, (_, i) => [1 + (i % 32), 1 + Math.floor(i / 32), 255]).flat()),
};

const plain = (...colour: number[]): Image => ({
  width: 3,
  height: 3,
  channels: colour.length === 1 ? 1 : 3,
  data: Uint8Array.from(Array(9).fill(colour).flat()),
});

const pixelAt = ({ width, channels, data }: Image, x: number, y: number): number[] => [
  ...data.subarray((y * width + x) * channels, (y * width + x + 1) * channels),
];

test('a crop shifts by up to an eighth of each side, and shows black where it leaves the image', () => {
  const shifts = SEEDS.map((seed) => {
    const crop = cropAndFlip(grid, seed, false);
    const [column, row] = pixelAt(crop, 16, 8);
    const [right, down] = [column - 17, row - 9];
    expect(crop.data.filter((level) => level === 255)).toHaveLength((32 - Math.abs(right)) * (16 - Math.abs(down)));
    expect(pixelAt(crop, 0, 0)).toEqual(right < 0 || down < 0 ? [0, 0, 0] : [1 + right, 1 + down, 255]);
    return { right, down };
  });
  expect(new Set(shifts.map(({ right }) => right))).toEqual(new Set([-4, -3, -2, -1, 0, 1, 2, 3, 4]));
  expect(new Set(shifts.map(({ down }) => down))).toEqual(new Set([-2, -1, 0, 1, 2]));
});

test('half of the crops are mirrored when flipping is allowed, and none otherwise', () => {
  const mirroredShare = (flip: boolean): number =>
    SEEDS.map((seed) => cropAndFlip(grid, seed, flip)).filter(
      (crop) => pixelAt(crop, 16, 8)[0] > pixelAt(crop, 17, 8)[0],
    ).length / SEEDS.length;
  expect(mirroredShare(true)).toBeCloseTo(0.5, 1);
  expect(mirroredShare(false)).toBe(0);
});

test.each([[[100]], [[100, 100, 100]]])('grey %j stays grey, at 0.6 to 1.4 times its brightness', (colour) => {
  const pixels = SEEDS.map((seed) => pixelAt(standardAugment(plain(...colour), seed), 1, 1));
  expect(pixels.filter((pixel) => new Set(pixel).size > 1)).toEqual([]);
  expect(Math.min(...pixels.flat()) / 100).toBeCloseTo(0.6, 1.5);
  expect(Math.max(...pixels.flat()) / 100).toBeCloseTo(1.4, 1.5);
});

test.each([0, 1, 2])('the hue of primary colour %i turns by up to a tenth of the wheel each way', (primary) => {
  const image = plain(...[0, 1, 2].map((c) => (c === primary ? 130 : 70)));
  const turns = SEEDS.map((seed) => {
    const pixel = pixelAt(standardAugment(image, seed), 1, 1);
    return (pixel[(primary + 1) % 3] - pixel[(primary + 2) % 3]) / (pixel[primary] - Math.min(...pixel)) / 6;
  });
  expect(Math.min(...turns)).toBeCloseTo(-0.1, 1.7);
  expect(Math.max(...turns)).toBeCloseTo(0.1, 1.7);
});

test('the seed alone decides the result, and the input is left as it was', () => {
  const before = grid.data.slice();
  expect(standardAugment(grid, 1)).toEqual(standardAugment(grid, 1));
  expect(standardAugment(grid, 1)).not.toEqual(standardAugment(grid, 2));
  expect(grid.data).toEqual(before);
});
