import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Placement } from '../../../core/samples/geometry.js';
import type { Feeds } from '../../../core/samples/target.js';
import type { Decoder } from '../../../core/samples/tensors.js';
import { imageConventions } from '../../../domains/image/preprocess/conventions.js';
import { DECODER_FILE, decoderFiles, loadDecoder } from '../../../models/decoder.js';
import { allowCode } from '../../../models/registered-code.js';
import { packagePath } from '../../../system/package.js';
import { detection } from '../../../tasks/detection/index.js';
import { expectRefusal, fileWith, folderWith } from '../../support/scratch-files.js';

const stored = async (path: string): Promise<string> => join(folderWith(await decoderFiles(path)), DECODER_FILE);

async function decoderAt(path: string): Promise<Decoder> {
  allowCode(path);
  return loadDecoder(await stored(path));
}

/** A picture of 128 x 64 in the middle of an input of 64 x 64. */
const placement: Placement = { sample: [128, 64], input: [64, 64], frame: [0, 16, 64, 32] };
const decoded = (decoder: Decoder, tensors: Feeds = {}) =>
  detection.decode({ tensors, placement, decoder }, null, { scores: 'logits' }).detections;

test("NanoDet's cells become boxes in the picture, and aeb suppresses the repeat", async () => {
  const tensors: Feeds = {};
  for (const stride of [8, 16, 32]) {
    const cells = (64 / stride) ** 2;
    tensors[`cls_pred_stride_${stride}`] = { data: new Float32Array(cells * 3), shape: [1, cells, 3] };
    tensors[`dis_pred_stride_${stride}`] = { data: new Float32Array(cells * 32), shape: [1, cells, 32] };
  }
  const put = (cell: number, score: number, distances: number[]): void => {
    tensors.cls_pred_stride_8.data[cell * 3 + 2] = score;
    for (const [side, distance] of distances.entries())
      tensors.dis_pred_stride_8.data[cell * 32 + side * 8 + distance] = 99;
  };
  // Their centres are at (27.5, 27.5) and (35.5, 27.5).
  put(3 * 8 + 3, 0.75, [1, 1, 2, 2]);
  put(3 * 8 + 4, 0.5, [2, 1, 1, 2]);
  const decoder = await decoderAt(packagePath('examples', 'nanodet-decoder.mjs'));
  const expected = [19.5 / 64, 3.5 / 32, 43.5 / 64, 27.5 / 32, 0.75, 2];
  expect(decoded(decoder, tensors)).toEqual([expected.map((each) => expect.closeTo(each, 4))]);
  expect(detection.classCount({ tensors, placement, decoder })).toBe(3);
});

test.each([
  ['\n null.x', /failed in line 2: Cannot read/],
  ['[]', /gave no lists/],
  ['Promise.resolve()', /is async/],
  ['({ boxes: [1, 2, 3, 4], scores: [1], labels: [0] })', /gave 4 boxes, 1 scores and 1 labels/],
  ['({ boxes: [[1, 2, 3, 4]], scores: [7], labels: [0] })', /the score 7/],
  ['({ boxes: [[1, 2, 3, 4]], scores: [1], labels: ["cat"] })', /the label cat/],
  ['({ boxes: [[1, 2, 3, NaN]], scores: [1], labels: [0] })', /not four numbers/],
])('a decoder that gives %j is refused', async (value, message) => {
  const decoder = await decoderAt(fileWith('decoder.mjs', `export default () => ${value};`));
  await expectRefusal(Promise.resolve(decoder).then(decoded), message);
});

test('a decoder runs only once it is allowed, and an edit reaches new runs and stops old ones', async () => {
  const path = fileWith('decoder.mjs', 'export default () => 1;');
  const old = await stored(path);
  await expectRefusal(loadDecoder(old), /is not registered/);
  expect((await decoderAt(path)).decode({}, {})).toBe(1);
  writeFileSync(path, 'export default () => 2;');
  expect((await decoderAt(path)).decode({}, {})).toBe(2);
  await expectRefusal(loadDecoder(old), /is not as it was when the run began/);
});

test("a detector is tried with ImageNet's figures in the order of BGR", async () => {
  const signature = { inputs: [{ name: 'x', type: 'float32', shape: [1, 3, 320, 320] }], outputs: [] };
  const { encodings } = await imageConventions(
    { name: 'a', folder: folderWith({}), signature },
    {},
    async () => null,
    'detection',
  );
  expect(encodings).toContainEqual(expect.objectContaining({ channelOrder: 'bgr', mean: [0.406, 0.456, 0.485] }));
});
