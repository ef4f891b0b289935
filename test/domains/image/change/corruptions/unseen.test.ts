import { expect, test } from 'vitest';
import { range, sum } from '../../../../../core/util/arrays.js';
import { corruptionSuite } from '../../../../../domains/image/change/corruptions/index.js';
import { UNSEEN } from '../../../../../domains/image/change/corruptions/unseen.js';
import { pixelOperators } from '../../../../../domains/image/change/index.js';
import { viewOf } from '../../../../support/image-data.js';

const SHAPES = [
  { width: 28, height: 28, channels: 1 },
  { width: 96, height: 64, channels: 3 },
];

function waves({ width, height, channels }) {
  const levelAt = (pixel: number) =>
    128 + 100 * Math.sin((9 * (pixel % width)) / width) * Math.cos((7 * pixel) / width / height);
  return {
    width,
    height,
    channels,
    data: Uint8Array.from(range(width * height * channels), (i) => levelAt(Math.floor(i / channels))),
  };
}

test.each(UNSEEN.map(({ name }) => name))('%s grows with its severity at any size, and repeats', async (name) => {
  for (const shape of SHAPES) {
    const [suite, image] = [
      await corruptionSuite({ ...viewOf(shape.width, shape.height), ...shape }, undefined),
      waves(shape),
    ];
    const samples = range(6).map((seed) => ({ sample: image, seed }));
    const moved = async (severity: number) =>
      sum(
        (await suite.apply(samples, name, severity)).map(({ data }) =>
          sum([...data].map((level, i) => Math.abs(level - image.data[i]))),
        ),
      );
    const [low, middle, high] = [await moved(1), await moved(2), await moved(3)];
    expect([0 < low, low < middle, middle < high]).toEqual([true, true, true]);
    expect(await moved(2)).toBe(middle);
    expect(image).toEqual(waves(shape));
  }
});

test('every preset leaves some changes unseen, and the default leaves all', async () => {
  const { specs, presets } = await pixelOperators(viewOf(32, 32));
  const unseen = (preset) => UNSEEN.filter(({ resembledBy }) => !resembledBy.some((name) => name in preset.operators));
  expect(specs.map(({ name }) => name)).toEqual(
    expect.arrayContaining(UNSEEN.flatMap(({ resembledBy }) => resembledBy)),
  );
  expect(unseen(presets.everyday)).toEqual(UNSEEN);
  expect(unseen(presets.all)).toHaveLength(4);
});
