import { expect, test } from 'vitest';
import { meanAbsDiff, readReferenceCells, readTestImages } from '../../../../../bench/cifar-reference.js';
import { Random } from '../../../../../core/util/random.js';
import { isStandardSize } from '../../../../../domains/image/change/corruptions/setting.js';
import { CORRUPTIONS, corruptImages, corruptionErrors } from '../../../../../domains/image/change/corruptions/suite.js';
import type { Image } from '../../../../../domains/image/image.js';
import { sharedPath, testWithData } from '../../../../support/shared-data.js';

const NAMES = CORRUPTIONS.map(({ name }) => name);

function picture(
  width: number,
  height: number,
  channels: 1 | 3,
  levelAt: (x: number, y: number, c: number) => number,
): Image {
  const data = new Uint8Array(width * height * channels).map((_, i) => {
    const pixel = Math.floor(i / channels);
    return levelAt(pixel % width, Math.floor(pixel / width), i % channels);
  });
  return { width, height, channels, data };
}

const waves = (width: number, height: number, channels: 1 | 3): Image =>
  picture(
    width,
    height,
    channels,
    (x, y, c) => 128 + 50 * Math.sin((20 * x) / width + c) + 40 * Math.cos((15 * y) / height),
  );

const corruptOne = async (image: Image, name: string, severity: number): Promise<Image> =>
  (await corruptImages([image], name, severity, [1]))[0];

test('the suite has 15 main corruptions and 4 extra ones', () => {
  expect(new Set(NAMES).size).toBe(19);
  expect(CORRUPTIONS.filter(({ main }) => !main).map(({ name }) => name)).toEqual([
    'speckle_noise',
    'gaussian_blur',
    'spatter',
    'saturate',
  ]);
});

test.each(NAMES)('%s changes pictures of any shape without wiping them or touching the input', async (name) => {
  const shapes = [
    [28, 28, 1],
    [48, 20, 3],
    [70, 150, 1],
    [224, 224, 3],
  ] as const;
  for (const [width, height, channels] of shapes) {
    for (const severity of [2, 5]) {
      const image = waves(width, height, channels);
      const result = await corruptOne(image, name, severity);
      expect({ ...result, data: result.data.length }).toEqual({ width, height, channels, data: image.data.length });
      expect(meanAbsDiff([image], [waves(width, height, channels)])).toBe(0);
      expect(meanAbsDiff([image], [result])).toBeLessThan(115);
      if (name !== 'saturate' || channels === 3) expect(meanAbsDiff([image], [result])).toBeGreaterThan(0.5);
    }
  }
});

test('a single pixel or a single row is corrupted without turning black', async () => {
  for (const name of NAMES.filter((other) => !other.endsWith('noise'))) {
    for (const width of [1, 40]) {
      const { data } = await corruptOne(
        picture(width, 1, 3, () => 120),
        name,
        3,
      );
      expect(Math.min(...data), name).toBeGreaterThan(0);
    }
  }
});

test.each(NAMES)('%s gives an image the same result alone as in a batch', async (name) => {
  const images = Array.from({ length: 18 }, (_, i) => waves(16 + i, 16, 3));
  const batch = await corruptImages(
    images,
    name,
    3,
    images.map((_, i) => i),
  );
  expect(await corruptImages([images[17]], name, 3, [17])).toEqual([batch[17]]);
});

test('another seed gives other noise', async () => {
  const [first, second] = await corruptImages([waves(32, 32, 3), waves(32, 32, 3)], 'gaussian_noise', 1, [1, 2]);
  expect(meanAbsDiff([first], [second])).toBeGreaterThan(5);
});

test('sides above 64 take the 224 px parameters', async () => {
  const lifted = async (side: number): Promise<number> =>
    (
      await corruptOne(
        picture(side, side, 3, () => 100),
        'brightness',
        1,
      )
    ).data[0];
  expect([await lifted(64), await lifted(65)]).toEqual([112, 125]);
});

test('only large pictures go through JPEG storage', async () => {
  const random = new Random(1);
  const storageLoss = async (side: number): Promise<number> => {
    const grain = picture(side, side, 1, () => random.int(256));
    return meanAbsDiff([grain], [await corruptOne(grain, 'saturate', 1)]);
  };
  expect(await storageLoss(32)).toBe(0);
  expect(await storageLoss(224)).toBeGreaterThan(1);
});

test.each(['gaussian_blur', 'defocus_blur', 'pixelate'])('%s is as strong at 448 px as at 224 px', async (name) => {
  const [standard, doubled] = [waves(224, 224, 1), waves(448, 448, 1)];
  const change = async (image: Image): Promise<number> => meanAbsDiff([image], [await corruptOne(image, name, 5)]);
  expect((await change(doubled)) / (await change(standard))).toBeCloseTo(1, 1);
});

test('only RGB squares of 32 and 224 px are standard', () => {
  const shapes = [waves(32, 32, 3), waves(224, 224, 3), waves(32, 32, 1), waves(32, 224, 3), waves(64, 64, 3)];
  expect(shapes.map(isStandardSize)).toEqual([true, true, false, false, false]);
});

test('an unknown corruption is refused with the choices', async () => {
  await expect(corruptImages([], 'rain', 1, [])).rejects.toThrow(/"rain".*snow/);
});

test('mCE is a mean of ratios to AlexNet, and relative mCE measures from the clean error', () => {
  const perfect = Object.fromEntries(NAMES.map((name) => [name, 0]));
  const likeAlexNetOnThree = { ...perfect, fog: 0.819324, snow: 0.866816, brightness: 0.564592, spatter: 1 };
  expect(corruptionErrors(likeAlexNetOnThree, 0).mce).toBeCloseTo(20, 9);
  const steady = Object.fromEntries(NAMES.map((name) => [name, 0.435]));
  expect(corruptionErrors({ ...steady, fog: 0.819324 }, 0.435).relativeMce).toBeCloseTo(100 / 15, 9);
});

testWithData("each corruption distorts CIFAR-10 as much as the benchmark's own generator", async () => {
  const { images } = readTestImages(sharedPath(), 1000);
  const seeds = images.map((_, i) => i);
  // One severity of each keeps this quick; spatter is water up to 3 and mud from 4. The benchmark covers all five.
  const cells = readReferenceCells(sharedPath()).filter(
    ({ corruption, severity }) => severity === 2 || (corruption === 'spatter' && severity === 5),
  );
  expect(cells).toHaveLength(20);
  for (const { corruption, severity, mean_abs_diff } of cells) {
    const change = meanAbsDiff(images, await corruptImages(images, corruption, severity, seeds));
    expect(Math.abs(change / mean_abs_diff - 1), corruption).toBeLessThan(0.025);
  }
});
