import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { ParameterValues } from '../../../../../core/recipes/operator.js';
import { clamp, range, sum } from '../../../../../core/util/arrays.js';
import { changePixels } from '../../../../../domains/image/change/apply.js';
import { BUILT_IN } from '../../../../../domains/image/change/operators/index.js';
import { cubic, mirrored } from '../../../../../domains/image/change/operators/kernels/maths.js';
import { BORDERS, type Border, type Image } from '../../../../../domains/image/image.js';
import { imageOf, inputsOf, largestDifference, speckled } from './support.js';

async function move(image: Image, steps: Record<string, ParameterValues>, border?: Border): Promise<Image> {
  const listed = Object.entries(steps).map(([operator, parameters]) => ({ operator, parameters }));
  return (await changePixels(inputsOf([image]), listed, BUILT_IN, border))[0];
}

function levelAt(
  { data, width, height, channels }: Image,
  x: number,
  y: number,
  channel: number,
  border: Border,
): number {
  const inside = (index: number, size: number): number => {
    if (border === 'mirror') return mirrored(index, size);
    if (border === 'wrap') return ((index % size) + size) % size;
    return border === 'edge' ? clamp(index, 0, size - 1) : index;
  };
  const [column, row] = [inside(x, width), inside(y, height)];
  if (column >= 0 && column < width && row >= 0 && row < height)
    return data[(row * width + column) * channels + channel];
  return border === 'black' ? 0 : border === 'grey' ? 128 : 255;
}

test.each(BORDERS)('the border "%s" follows its plain definition, however far the picture moves', async (border) => {
  const side = fc.integer({ min: 1, max: 20 });
  const shapes = fc.record({ width: side, height: side, channels: fc.constantFrom<1 | 3>(1, 3) });
  await fc.assert(
    fc.asyncProperty(shapes, fc.integer({ min: -180, max: 180 }), async (shape, angle) => {
      const image = speckled(shape);
      const [cos, sin] = [Math.cos, Math.sin].map((wave) => 4 * wave((angle * Math.PI) / 180));
      const [centreX, centreY] = [(shape.width - 1) / 2, (shape.height - 1) / 2];
      const expected = imageOf(shape, (x, y, channel) => {
        const u = Math.round(64 * (centreX + cos * (x - centreX) + sin * (y - centreY))) / 64;
        const v = Math.round(64 * (centreY + cos * (y - centreY) - sin * (x - centreX))) / 64;
        const taps = range(4, Math.floor(v) - 1).flatMap((row) =>
          range(4, Math.floor(u) - 1).map(
            (column) => cubic(u - column) * cubic(v - row) * levelAt(image, column, row, channel, border),
          ),
        );
        return sum(taps);
      });
      const moved = await move(image, { rotate: { angle }, scale: { change: -75 } }, border);
      expect(largestDifference([expected], [moved])).toBeLessThanOrEqual(1);
    }),
    { seed: 1, numRuns: 12 },
  );
});

test.each<[Record<string, ParameterValues>, (x: number, y: number) => [number, number]]>([
  [{ mirror: { horizontal: 1, vertical: 0 } }, (x, y) => [20 - x, y]],
  [{ mirror: { horizontal: 0, vertical: 1 } }, (x, y) => [x, 11 - y]],
  [{ rotate: { angle: 180 } }, (x, y) => [20 - x, 11 - y]],
  [{ rotate: { angle: -180 }, mirror: { horizontal: 1, vertical: 1 } }, (x, y) => [x, y]],
])('%j moves whole pixels and changes none', async (steps, source) => {
  const image = speckled({ width: 21, height: 12, channels: 3 });
  const expected = imageOf(image, (x, y, channel) => levelAt(image, ...source(x, y), channel, 'black'));
  expect(await move(image, steps, 'black')).toEqual(expected);
});

const FRAME = { width: 161, height: 121, channels: 1 } as const;
const DIAGONAL = Math.hypot(FRAME.width, FRAME.height);

/** Where a spot that lies at (x, y) from the centre ends up. */
async function landing(x: number, y: number, steps: Record<string, ParameterValues>): Promise<[number, number]> {
  const spot = imageOf(FRAME, (column, row) => 255 - 80 * Math.hypot(column - 80 - x, row - 60 - y));
  const { data } = await move(spot, steps, 'black');
  const centroid = (position: (at: number) => number): number =>
    data.reduce((total, level, at) => total + level * position(at), 0) / sum(data);
  return [centroid((at) => at % 161) - 80, centroid((at) => Math.floor(at / 161)) - 60];
}

test.each([
  [30, 0],
  [0, 30],
  [-45, 45],
  [20, -35],
])('perspective shows a print as a camera sees it from %d° to the right and %d° above', async (yaw, pitch) => {
  const [a, b] = [yaw, pitch].map((degrees) => (degrees * Math.PI) / 180);
  // After the shift the spot is at (40, -25). It turns about the vertical axis, and then about the horizontal one.
  const [x, nearer] = [40 * Math.cos(a), 40 * Math.sin(a)];
  const [y, z] = [-25 * Math.cos(b) + nearer * Math.sin(b), -25 * Math.sin(b) - nearer * Math.cos(b)];
  const [seenX, seenY] = await landing(40 - 16.1, -25, { perspective: { yaw, pitch }, shift: { right: 10, down: 0 } });
  expect(Math.hypot(seenX - x / (1 + z / DIAGONAL), seenY - y / (1 + z / DIAGONAL))).toBeLessThan(0.15);
});

test.each([-30, 20, 100])('a lens with a barrel of %d follows the radial model and shows no border', async (barrel) => {
  const steps = { lens_distortion: { barrel } };
  const [x, y] = await landing(40, -25, steps);
  const factor = (1 + (barrel / 100) * (Math.hypot(x, y) / (DIAGONAL / 2)) ** 2) / Math.max(1, 1 + barrel / 100);
  expect(Math.hypot(x * factor - 40, y * factor + 25)).toBeLessThan(0.15);
  const flat = imageOf(FRAME, () => 200);
  // The outermost taps reach a little past the edge.
  expect(largestDifference([flat], [await move(flat, steps, 'black')])).toBeLessThan(35);
});
