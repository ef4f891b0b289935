import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../../../core/util/random.js';
import { encodeImages, type ImageEncoding } from '../../../../domains/image/preprocess/encoding.js';
import { imageOf } from '../change/operators/support.js';

const IMAGENET = { scale: 1 / 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };

test('each value lands in its place, normalised in single precision, for any shape, layout and channel order', () => {
  const side = fc.integer({ min: 1, max: 12 });
  const shapes = fc.record({ width: side, height: side, channels: fc.constantFrom<1 | 3>(1, 3) });
  const encodings = fc.record({
    layout: fc.constantFrom<'nchw' | 'nhwc'>('nchw', 'nhwc'),
    channelOrder: fc.constantFrom<'rgb' | 'bgr'>('rgb', 'bgr'),
    type: fc.constantFrom<'float32' | 'float64'>('float32', 'float64'),
  });
  fc.assert(
    fc.property(shapes, encodings, (shape, choices) => {
      const { width, height, channels } = shape;
      const random = new Random(width, height);
      const images = [0, 1].map(() => imageOf(shape, () => random.int(256)));
      const pixels = width * height;
      const expected = images.flatMap(({ data }) =>
        Array.from(data, (_, i) => {
          const [pixel, channel] =
            choices.layout === 'nhwc' ? [Math.floor(i / channels), i % channels] : [i % pixels, Math.floor(i / pixels)];
          const level = data[pixel * channels + (choices.channelOrder === 'bgr' ? channels - 1 - channel : channel)];
          const { fround } = Math;
          return fround(fround(fround(level / 255) - fround(IMAGENET.mean[channel])) / fround(IMAGENET.std[channel]));
        }),
      );
      const { input } = encodeImages(images, { input: 'input', ...IMAGENET, ...choices });
      expect(Array.from(input.data as Float32Array)).toEqual(expected);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('a model that takes signed bytes gets them rounded and in range', () => {
  const image = imageOf({ width: 5, height: 1, channels: 1 }, (x) => [0, 1, 100, 129, 255][x]);
  const encoding: ImageEncoding = {
    input: 'x',
    type: 'int8',
    layout: 'flat',
    scale: 1.1,
    mean: [140],
    std: [1],
    channelOrder: 'rgb',
  };
  expect(encodeImages([image], encoding)).toEqual({
    x: { data: Int8Array.of(-128, -128, -30, 2, 127), shape: [1, 5] },
  });
});
