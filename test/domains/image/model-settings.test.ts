import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { imageConventions } from '../../../domains/image/preprocess/conventions.js';
import { encodeImages } from '../../../domains/image/preprocess/encoding.js';
import { inputOf, sampleOf, workingSide } from '../../../domains/image/preprocess/working.js';
import { fixture, picture } from '../../support/image-data.js';
import { expectRefusal, folderWith } from '../../support/scratch-files.js';

interface Recorded {
  files: Record<string, object>;
  tensors: { picture: [number, number]; shape: number[]; step: number; values: number[] }[];
}

const RECORDED: Record<string, Recorded> = JSON.parse(readFileSync(fixture('processors.json'), 'utf8'));

function conventionsOf(files: Record<string, unknown>, { side = null, metadata = {}, given = {} } = {}) {
  const texts = Object.entries(files).map(([name, json]) => [
    name,
    typeof json === 'string' ? json : JSON.stringify(json),
  ]);
  const signature = { inputs: [{ name: 'x', type: 'float32', shape: [null, 3, side, side] }], outputs: [], metadata };
  return imageConventions(
    { name: 'net', folder: folderWith(Object.fromEntries(texts)), signature },
    given,
    async () => null,
  );
}

test.each(Object.entries(RECORDED))('%s gets the tensors of its own preprocessing', async (_, { files, tensors }) => {
  const { views, encodings } = await conventionsOf(files);
  expect([views.length, encodings.length]).toEqual([1, 1]);
  const view = { ...views[0], working: workingSide(views[0]) };
  for (const { picture: size, shape, step, values } of tensors) {
    const { x } = encodeImages([inputOf(sampleOf(picture(1, ...size), view), view)], encodings[0]);
    expect(x.shape).toEqual([1, ...shape]);
    expect(Math.max(...values.map((value, i) => Math.abs(value - x.data[i * step]))), `${size}`).toBeLessThan(1e-3);
  }
});

test('a model that does not resize sees the middle of a large picture at its own size', async () => {
  const [view] = (await conventionsOf(RECORDED['DeiT without its resize'].files)).views;
  const working = { ...view, working: workingSide(view) };
  const sample = sampleOf(picture(1, 71, 90), working);
  expect([sample.height, sample.width]).toEqual([33, 32]);
  expect(inputOf(sample, working)).toEqual(sampleOf(picture(1, 71, 90), view));
});

test('a processor that neither resizes nor crops says nothing about the size', async () => {
  const { views } = await conventionsOf({ 'preprocessor_config.json': { size: 64, do_resize: false } });
  expect(views.map(({ width, resizeAll }) => [width, resizeAll])).toEqual(Array(3).fill([224, undefined]));
});

test("a timm model that is fixed to its test size gets that size's crop", async () => {
  expect((await conventionsOf(RECORDED.timm.files, { side: 20 })).views).toMatchObject([{ width: 20, resize: 20 }]);
  expect((await conventionsOf(RECORDED.timm.files, { side: 24 })).views).toMatchObject([{ width: 24, resize: 30 }]);
});

test("stating the model's own size keeps its resize", async () => {
  expect((await conventionsOf(RECORDED.DINOv2.files, { given: { size: 16 } })).views).toMatchObject([{ resize: 20 }]);
});

test("image_size settles a free size, but not over the processor's", async () => {
  const config = { 'config.json': { image_size: 48 } };
  expect((await conventionsOf(config)).views).toMatchObject([{ width: 48 }, { width: 48 }]);
  expect((await conventionsOf({ ...config, ...RECORDED.DINOv2.files })).views).toMatchObject([{ width: 16 }]);
});

test("an Ultralytics classifier is fed as its metadata's maker feeds it", async () => {
  const metadata = { author: 'Ultralytics', task: 'classify', imgsz: '[64, 64]' };
  expect(await conventionsOf({}, { metadata })).toMatchObject({
    views: [{ width: 64, height: 64, resize: 64 }],
    encodings: [{ scale: 1 / 255, mean: [0], std: [1], channelOrder: 'rgb' }],
    origin: "from the model's metadata",
  });
});

test('a config.json that holds no object is passed over, and a broken one or a damaged pretrained_cfg is refused', async () => {
  await expectRefusal(
    conventionsOf({ 'config.json': '{"image_size": 4' }),
    /config.json is not valid JSON.*folder of its own/,
  );
  expect(await conventionsOf({ 'config.json': '[]' })).toEqual(await conventionsOf({}));
  const damaged = { 'config.json': { pretrained_cfg: { input_size: 'big' } } };
  await expectRefusal(conventionsOf(damaged), /config.json beside net cannot be read: "input_size"/);
});
