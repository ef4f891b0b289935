import { expect, test } from 'vitest';
import { toImage, toRaster } from '../../../../domains/image/change/corruptions/raster.js';
import { cropAndFlip, OPERATIONS, trivialAugment } from '../../../../domains/image/change/standard-augmentation.js';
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

const operated = (name: string, image: Image, strength: number): Image =>
  toImage(OPERATIONS[name](toRaster(image), strength));
const row = (...levels: number[]): Image => ({
  width: levels.length,
  height: 1,
  channels: 1,
  data: Uint8Array.from(levels),
});

test.each([
  ['brightness', 0.5, [40, 80, 200], [59, 119, 255]],
  ['contrast', -0.5, [0, 100, 200], [49, 100, 150]],
  ['posterise', -1, [63, 64, 255], [0, 64, 192]],
  ['solarise', 0.5, [127, 128, 255], [127, 127, 0]],
  ['autoContrast', 0, [50, 60, 100], [0, 51, 255]],
  ['equalise', 0, [50, 60, 100], [0, 127, 255]],
  ['translateX', 1, [1, 2, 3, 4, 5, 6], [3, 4, 5, 6, 0, 0]],
])('%s at %d takes %j to %j', (name, strength, before, after) => {
  expect([...operated(name, row(...before), strength).data]).toEqual(after);
});

test('a rotation, a shear and a loss of colour do what their names say', () => {
  expect(pixelAt(operated('rotate', grid, 90 / 135), 20, 8)).toEqual([16, 13, 255]);
  expect(pixelAt(operated('shearX', grid, 1), 10, 14)).toEqual([17, 15, 255]);
  expect(pixelAt(operated('colour', plain(200, 0, 0), -1), 1, 1)).toEqual([61, 59, 59]);
});

test.each(['autoContrast', 'equalise'])('%s leaves a flat channel as it is', (name) => {
  expect(operated(name, plain(7, 100, 255), 1)).toEqual(plain(7, 100, 255));
});

test('the seed alone decides the result, and the input is left as it was', () => {
  const before = grid.data.slice();
  const results = SEEDS.map((seed) => trivialAugment(grid, seed));
  expect(trivialAugment(grid, 1)).toEqual(results[1]);
  expect(new Set(results.map(({ data }) => data.join())).size).toBeGreaterThan(150);
  expect(grid.data).toEqual(before);
});
