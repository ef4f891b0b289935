import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { nearCopies } from '../../../../core/samples/near-copies.js';
import { groupBy, range } from '../../../../core/util/arrays.js';
import { Random } from '../../../../core/util/random.js';
import type { Image } from '../../../../domains/image/image.js';
import { imageSignature } from '../../../../domains/image/read/near-copies.js';
import { sharedPath, testWithData } from '../../../support/shared-data.js';

function drawn(width: number, height: number, level: (x: number, y: number, channel: number) => number): Image {
  const levels = Uint8ClampedArray.from(range(width * height * 3), (i) =>
    level(Math.floor(i / 3) % width, Math.floor(i / 3 / width), i % 3),
  );
  return { width, height, channels: 3, data: new Uint8Array(levels) };
}

/** Smooth waves, seen `pan` pixels further right and with a sensor's noise. */
function scene(seed: number, pan = 0, scale = 1): Image {
  const [own, noise] = [new Random(seed), new Random(seed, pan)];
  const waves = range(5).map(() => [own.between(-0.3, 0.3), own.between(-0.3, 0.3), own.between(0, 7)]);
  const level = (x: number, y: number): number =>
    waves.reduce((total, [a, b, phase]) => total + 22 * Math.sin(a * x + b * y + phase), 128);
  return drawn(
    48 * scale,
    32 * scale,
    (x, y) => level((x + 0.5) / scale + pan, (y + 0.5) / scale) + 2 * noise.normal(),
  );
}

async function savedAgain({ data, ...raw }: Image, quality: number): Promise<Image> {
  const jpeg = await sharp(data, { raw }).jpeg({ quality }).toBuffer();
  return { ...raw, data: await sharp(jpeg).raw().toBuffer() };
}

function clusterSizes(images: Image[], names = images.map((_, i) => `${i}.png`)): number[] {
  const copies = nearCopies(images.map(imageSignature), names);
  return [...groupBy(images.keys(), (sample) => copies.find(sample)).values()].map(({ length }) => length);
}

test('copies that were saved again or scaled are joined, wherever they stand', async () => {
  const originals = range(30).map((seed) => scene(seed));
  const saved = await Promise.all(originals.map((image) => savedAgain(image, 60)));
  const all = new Random(1).shuffled([...originals, ...saved, ...range(30).map((seed) => scene(seed, 0, 2))]);
  expect(clusterSizes(all)).toEqual(Array(30).fill(3));
});

test('the frames of 20 panning scenes are 20 clusters, in whatever order they are listed', () => {
  const frames = range(20).flatMap((seed) =>
    range(12).map((frame) => ({ image: scene(seed, frame), name: `scene${seed}/frame${frame}.png` })),
  );
  const listed = new Random(1).shuffled(frames);
  const [images, names] = [listed.map(({ image }) => image), listed.map(({ name }) => name)];
  expect(clusterSizes(images, names)).toEqual(Array(20).fill(12));
});

test('parts under a fixed camera, which differ only in a detail, are not chained together', () => {
  const { data } = scene(1);
  const parts = range(200).map((seed) => {
    const marks = scene(100 + seed).data;
    return drawn(48, 32, (x, y) => data[3 * (48 * y + x)] + 0.05 * marks[3 * (48 * y + x)]);
  });
  expect(Math.max(...clusterSizes(parts))).toBe(1);
});

test('pictures smaller than the thumbnail, and blank ones, have a signature', () => {
  const [black, white] = [0, 255].map((level) => imageSignature(drawn(3, 1, () => level)));
  expect([...black]).toEqual(Array(67).fill(0));
  expect(white).not.toEqual(black);
});

testWithData('the distinct pictures of CIFAR-10 stand alone, also when sorted by class', () => {
  const bytes = gunzipSync(readFileSync(sharedPath('cifar10/test_first5000.bin.gz')));
  const starts = range(2000).map((i) => 3073 * i);
  const images = starts
    .sort((a, b) => bytes[a] - bytes[b])
    .map((start) => drawn(32, 32, (x, y, channel) => bytes[start + 1 + 1024 * channel + 32 * y + x]));
  expect(clusterSizes(images).length).toBeGreaterThanOrEqual(1998);
});
