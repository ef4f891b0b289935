import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findModelFiles } from '../../../models/onnx/model-files.js';
import { classifier, zipMapModel } from '../../support/onnx-models.js';
import { expectRefusal, fileWith, folderWith } from '../../support/scratch-files.js';

const modelWith = (external?: string): Uint8Array => classifier({ external })['model.onnx'];

test('a folder gives its model.onnx and the weight files that it names', async () => {
  const folder = folderWith({ 'onnx/model.onnx': modelWith('./w/a.data'), 'onnx/w/a.data': '', 'onnx/other.data': '' });
  expect(Object.keys((await findModelFiles(folder)).files)).toHaveLength(2);
  expect(await findModelFiles(folder)).toMatchObject({
    folder: join(folder, 'onnx'),
    main: 'model.onnx',
    files: { 'model.onnx': join(folder, 'onnx/model.onnx'), 'w/a.data': join(folder, 'onnx/w/a.data') },
  });
});

test('weights outside the folder are refused even though they exist', async () => {
  const outside = fileWith('a.data', '');
  for (const location of ['../a.data', 'w/../../a.data', '..\\a.data', outside]) {
    const folder = folderWith({ 'inner/model.onnx': modelWith(location), 'a.data': '' });
    await expectRefusal(findModelFiles(join(folder, 'inner')), /outside its folder/);
  }
});

test.each<[string, string | Uint8Array, RegExp]>([
  ['empty.onnx', '', /not an ONNX model/],
  ['page.onnx', '<!doctype html><title>404</title>', /not an ONNX model/],
  ['cut.onnx', modelWith().subarray(0, 200), /is cut short/],
  ['pointer.onnx', 'version https://git-lfs.github.com/spec/v1\n', /git lfs pull/],
  ['weights.PTH', 'PK\x03\x04', /Export the model to ONNX/],
])('%s is refused with its fix', (name, content, message) =>
  expectRefusal(findModelFiles(fileWith(name, content)), message),
);

test('a folder without a model, and a path to nothing, are told apart', async () => {
  await expectRefusal(findModelFiles(folderWith({})), /folder without a model\.onnx/);
  await expectRefusal(findModelFiles(join(folderWith({}), 'a.onnx')), /does not exist/);
});

test.each([
  [
    ['no', 'peut-être', 'yes'],
    ['no', 'peut-être', 'yes'],
  ],
  [
    [1, 2, 5],
    ['1', '2', '5'],
  ],
  [[0, 1, 2], undefined],
])('a classifier with the labels %j has the class names %j', async (classes, names) => {
  expect((await findModelFiles(fileWith('model.onnx', zipMapModel(classes)))).classNames).toEqual(names);
});
