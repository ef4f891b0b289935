import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Image } from '../../../../domains/image/image.js';
import { imageDomain } from '../../../../domains/image/index.js';
import { fitToView } from '../../../../domains/image/preprocess/fit.js';
import { resized } from '../../../../domains/image/preprocess/resize.js';
import { refit, sampleOf, storedBytes, storedSample } from '../../../../domains/image/preprocess/working.js';
import { encodePng } from '../../../../domains/image/read/codec.js';
import { fitted } from '../../../support/fitted-domain.js';
import { picture, viewOf } from '../../../support/image-data.js';
import { classifier } from '../../../support/onnx-models.js';
import { expectRefusal, folderWith } from '../../../support/scratch-files.js';

const sizeOf = ({ width, height }: Image): string => `${width}x${height}`;
const levels = (feeds): number[] => [...Object.values<{ data: Float32Array }>(feeds)[0].data];
const PLAIN = { scale: 1, mean: 0, std: 1 };
const PHOTOS = [picture(1, 20, 30), picture(2, 16, 16), picture(3, 96, 64)];

/** A model of 16 x 16 that resizes to 20 first, and the photos. */
async function project(more: object = {}, settings: object = { resize: 20 }) {
  const photos = await Promise.all(PHOTOS.map(async (each, i) => [`data/${i}/a.png`, await encodePng(each)]));
  const folder = folderWith({ ...classifier({ side: 16, layout: 'nhwc' }), ...Object.fromEntries(photos) });
  const models = [{ path: folder, ...PLAIN, ...settings }];
  return fitted({ models, data: { test: join(folder, 'data') }, ...more });
}

test('a sample is the whole picture, made smaller only past twice the input', async () => {
  const { samples } = await project();
  expect(samples.slice(0, 2)).toEqual(PHOTOS.slice(0, 2));
  expect(samples[2]).toEqual(resized(PHOTOS[2], 32, 48, 'lanczos'));
});

test('a sample of any shape is bounded, is stored whole, and stays as it is when it is fitted again', () => {
  const side = fc.oneof(fc.integer({ min: 1, max: 60 }), fc.integer({ min: 1, max: 900 }));
  const view = viewOf(8, 8, { working: 16 });
  const holds = (height: number, width: number): void => {
    const sample = sampleOf(picture(0, height, width, 1), { ...view, channels: 1 });
    const shorter = Math.min(sample.width, sample.height);
    expect(shorter >= 7 && shorter <= 16 && sample.data.length <= 8 * 16 * 16).toBe(true);
    expect(refit(sample, { ...view, channels: 1 })).toBe(sample);
    expect(storedSample(storedBytes(sample, view), { ...view, channels: 1 })).toEqual(sample);
  };
  fc.assert(fc.property(side, side, holds), { seed: 1, numRuns: 60 });
});

test('a photo that is resized in bands has no seams', () => {
  const tall = picture(1, 700, 600);
  const rows = (from: number): Image => ({ ...tall, height: 350, data: tall.data.subarray(from * 1800) });
  const halves = [0, 350].map((from) => resized(rows(from), 50, 350, 'bicubic').data);
  expect(Buffer.concat(halves).equals(resized(tall, 50, 700, 'bicubic').data)).toBe(true);
});

test("the model's resize and crop come after the change, so a move brings in real pixels", async () => {
  const { operators, inputs, connect } = await project({ conditions: { border: 'black' } });
  const [moved] = await operators.apply(inputs.slice(0, 1), [
    { operator: 'shift', parameters: { right: 10, down: 0 } },
  ]);
  // 10% of 30 pixels is 3, so the crop that started at column 7 starts at column 4.
  const expected = Array.from({ length: 16 }, (_, y) => [
    ...PHOTOS[0].data.subarray(((y + 2) * 30 + 4) * 3).slice(0, 48),
  ]);
  expect(levels((await connect()).encode([moved]))).toEqual(expected.flat());
});

test('a picture of the input size gets a stated resize, and no guessed one', async () => {
  const stated = await project();
  const zoomed = fitToView(resized(PHOTOS[1], 20, 20, 'bilinear'), viewOf(16, 16, { resize: 20 }));
  expect(levels((await stated.connect()).encode([PHOTOS[1]]))).toEqual([...zoomed.data]);
  expect((await project({}, {})).view).not.toHaveProperty('resizeAll');
});

test('a patch may come from a picture of another shape', async () => {
  const { operators, inputs } = await project();
  const step = { operator: 'sample_patch', parameters: { area: 10, x: 50, y: 50 } };
  const [patched] = await operators.apply([{ ...inputs[0], donor: () => PHOTOS[1] }], [step]);
  expect(sizeOf(patched)).toBe('30x20');
  expect(patched.data).not.toEqual(PHOTOS[0].data);
});

test('the corruptions and the attack change the input pixels, which are not resized again', async () => {
  const { domain, view, samples, connect, config, resources } = await project({ evaluation: { attackQueries: 2 } });
  const { encode } = await connect();
  const suite = await domain.change.outsideSuite(view, config.evaluation, resources);
  const [foggy] = await suite.apply([{ sample: samples[0], seed: 0, position: 0, name: '', label: '' }], 'fog', 1);
  expect(levels(encode([foggy]))).toEqual([...foggy.data]);

  const clean = levels(encode([samples[0]]));
  const attack = await domain.change.attack(config.evaluation, { view, config, resources });
  const distances: number[] = [];
  await attack.run([{ sample: samples[0], label: 0, seed: 0 }], async (tried) => {
    distances.push(Math.max(...levels(encode(tried)).map((level, i) => Math.abs(level - clean[i]))));
    return [[0, -1]];
  });
  expect(distances).toEqual([4, 4]);
});

test('a report shows the whole picture, at about the area of the input', async () => {
  const photo = picture(1, 400, 600);
  const [shown] = await imageDomain.show.beforeAndAfter(
    photo,
    photo,
    viewOf(224, 224, { working: 448 }),
    undefined,
    undefined,
  );
  const png = Buffer.from(shown.picture.base64, 'base64');
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([275, 183]);
});

test('views that differ only in what the model does share an ingest', () => {
  const keyOf = (changes: object): unknown => imageDomain.read.ingestKey(viewOf(16, 16, { working: 32, ...changes }));
  expect(keyOf({ resize: 20, border: 'black', interpolation: 'bicubic' })).toEqual(keyOf({}));
  expect(keyOf({ channels: 1 })).not.toEqual(keyOf({}));
  expect(keyOf({ working: undefined, resize: 20 })).not.toEqual(keyOf({ working: undefined }));
});

test('the border is read in any case and spelling, and another is refused with the choices', async () => {
  expect((await project({ conditions: { border: 'Gray' } })).view.border).toBe('grey');
  await expectRefusal(project({ conditions: { border: 0 } }), /conditions.border is 0\. Use one of: mirror, edge/);
});

describe('a replayed model', () => {
  const beside = (resize: number) => ({
    'preprocessor_config.json': JSON.stringify({ size: { shortest_edge: resize }, crop_size: 16, resample: 3 }),
  });
  const inherited = async (from, files = {}, config = {}) => {
    const { toFeed, encodings } = await project();
    const preprocessing = imageDomain.preprocess.schema.parse({ view: from, encoding: encodings[0] });
    return (
      await imageDomain.preprocess.inherit({ ...toFeed, folder: folderWith(files), config }, preprocessing, false)
    ).views[0];
  };

  test("gets the collection's resize and crop in proportion, and its border", async () => {
    const view = await inherited(viewOf(32, 32, { working: 64, resize: 36, border: 'wrap' }));
    expect(view).toMatchObject({ width: 16, working: 64, resize: 18, border: 'wrap' });
  });

  test('follows its own files, unless the run had the same and overruled them', async () => {
    const { toFeed, config, resources } = await project();
    const [view] = (
      await imageDomain.preprocess.conventions({ ...toFeed, folder: folderWith(beside(18)) }, config, resources)
    ).views;
    expect(await inherited(view, beside(18))).toEqual(view);
    expect(await inherited(view, beside(24))).toMatchObject({ resize: 24, interpolation: 'bicubic' });
    expect(await inherited(view, beside(24), { resize: 22 })).toMatchObject({ resize: 22 });
  });

  test('does not crop a collection of cropped pictures again', async () => {
    const view = await inherited(viewOf(16, 16, { resize: 20 }), beside(24));
    expect(view.working).toBeUndefined();
    expect(await imageDomain.preprocess.refit(PHOTOS[1], view)).toBe(PHOTOS[1]);
  });
});
