import { expect, test } from 'vitest';
import type { TensorInfo } from '../../../../core/samples/target.js';
import type { ModelToFeed } from '../../../../domains/domain.js';
import type { ModelOptions } from '../../../../domains/image/options.js';
import { imageConventions } from '../../../../domains/image/preprocess/conventions.js';
import { encodeImages, encodeMasks } from '../../../../domains/image/preprocess/encoding.js';
import { fitToView, placementOf } from '../../../../domains/image/preprocess/fit.js';
import { inheritedConventions } from '../../../../domains/image/preprocess/inherit.js';
import { classFolders, prepareWith } from '../../../engine/support.js';
import { picture } from '../../../support/image-data.js';
import { classifier } from '../../../support/onnx-models.js';
import { expectRefusal, folderWith } from '../../../support/scratch-files.js';

const PROCESSOR = { image_processor_type: 'DetrImageProcessor', size: { shortest_edge: 24, longest_edge: 40 } };

function detr(side: number | null = null, ...others: TensorInfo[]): ModelToFeed {
  const inputs = [...others, { name: 'pixel_values', type: 'float32', shape: [null, 3, side, side] }];
  const folder = folderWith({ 'preprocessor_config.json': JSON.stringify(PROCESSOR) });
  return { name: 'detr', folder, signature: { inputs, outputs: [], metadata: {} } } as unknown as ModelToFeed;
}
const conventionsOf = (model: ModelToFeed, given: ModelOptions = {}) =>
  imageConventions(model, given, async () => null, 'detection');
const maskInput = (side: number | null): TensorInfo => ({
  name: 'pixel_mask',
  type: 'int64',
  shape: [null, side, side],
});

test('boxes are placed in an input that follows the picture, and a batch of two sizes is refused', async () => {
  const { views, encodings } = await conventionsOf(detr());
  expect(placementOf(picture(1, 10, 15), views[0])).toEqual({
    sample: [15, 10],
    input: [36, 24],
    frame: [0, 0, 36, 24],
  });
  const inputs = [picture(1, 10, 15), picture(1, 15, 10)].map((each) => fitToView(each, views[0]));
  expect(() => encodeImages(inputs, encodings[0])).toThrow(/Set "size" on the model/);
});

test('hardening at a free size is refused before the search', async () => {
  const files = {
    ...classifier({ side: 'side' }),
    ...(await classFolders(4, 8)),
    'preprocessor_config.json': JSON.stringify(PROCESSOR),
  };
  const config = { data: { test: 'images', train: 'images' }, harden: { rounds: 1 } };
  await expectRefusal(prepareWith(files, config), /hardening needs one size/);
});

test.each<[string, number | null, ModelOptions]>([
  ['the model', 24, {}],
  ['the user', null, { size: 24 }],
])('where %s fixes the size, no view crops the picture', async (_, side, given) => {
  const { views } = await conventionsOf(detr(side), given);
  const frames = views.map((view) => placementOf(picture(1, 10, 20), view).frame.slice(2));
  expect(new Set(frames.map(String))).toEqual(new Set(['24,12', '24,24']));
});

test('a replay keeps the free size, and stretches for a model that cannot take it', async () => {
  const { views, encodings } = await conventionsOf(detr());
  const from = { view: { ...views[0], working: 48 }, encoding: encodings[0] };
  const frameFor = async (side: number | null): Promise<number[]> =>
    placementOf(picture(1, 10, 15), (await inheritedConventions(detr(side), {}, from, false)).views[0]).frame;
  expect(await frameFor(null)).toEqual([0, 0, 36, 24]);
  expect(await frameFor(24)).toEqual([0, 0, 24, 24]);
});

test.each<[string, number | null, ModelOptions, number[], number]>([
  ["has the input's size", null, {}, [1, 20, 40], 800],
  ['keeps a size of its own', 4, {}, [1, 4, 4], 16],
  ['hides the padding', 4, { size: 24, letterbox: 'top-left' }, [1, 4, 4], 8],
])('a pixel mask %s', async (_, side, given, shape, ones) => {
  const { views, encodings } = await conventionsOf(detr(null, maskInput(side)), given);
  const [{ input, mask }] = encodings;
  expect([input, mask?.input]).toEqual(['pixel_values', 'pixel_mask']);
  const { pixel_mask } = encodeMasks([placementOf(picture(1, 10, 20), views[0])], mask as NonNullable<typeof mask>);
  const data = new BigInt64Array(shape[1] * shape[2]).fill(1n, 0, ones);
  expect(pixel_mask).toEqual({ shape, data });
});
