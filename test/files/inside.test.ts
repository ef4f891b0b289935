import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readCollection } from '../../collections/format/manifest.js';
import { shrinkCollection } from '../../collections/shrink.js';
import { storedModelSchema } from '../../core/run/changes.js';
import { fileInside } from '../../files/inside.js';
import { findModelFiles } from '../../models/onnx/model-files.js';
import { loadOnnx } from '../../models/onnx/session.js';
import { within } from '../engine/support.js';
import { readAll } from '../support/image-data.js';
import { classifier, zipMapModel } from '../support/onnx-models.js';
import { COLLECTION_FILES } from '../support/readers.js';
import { expectRefusal, folderWith } from '../support/scratch-files.js';

/** `links` lead from a path in the folder to a target relative to the link. */
function linked(files: Record<string, string | Uint8Array>, links: Record<string, string>): string {
  const root = folderWith(files);
  for (const [name, target] of Object.entries(links)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    symlinkSync(target, join(root, name));
  }
  return root;
}

const modelWith = (external: string): Uint8Array => classifier({ external })['model.onnx'];

test.each([
  '../own.bin',
  'sub/../../own.bin',
  '..\\own.bin',
  '../in-2/own.bin',
  'ROOT/own.bin',
  'ROOT/in/sub/a.bin',
  'C:\\own.bin',
  'file-link',
  'folder-link/own.bin',
  'sub/chain',
])('neither a collection nor a model reaches %s', async (given) => {
  const links = { 'in/file-link': '../own.bin', 'in/folder-link': '../in-2', 'in/sub/chain': '../file-link' };
  const root = linked({ 'own.bin': '', 'in-2/own.bin': '', 'in/sub/a.bin': '' }, links);
  const name = given.replace('ROOT', root);
  await expectRefusal(fileInside(join(root, 'in'), name), /leads outside the collection/);
  writeFileSync(join(root, 'in/model.onnx'), modelWith(name));
  await expectRefusal(findModelFiles(join(root, 'in')), /leads outside its folder/);
});

test('backslashes, a detour and a link within the folder are fine, and so is a link to the folder', async () => {
  const root = linked({ 'in/sub/é a.bin': 'found' }, { 'in/link': 'sub/é a.bin', way: 'in' });
  for (const name of ['sub\\é a.bin', './sub/../sub/é a.bin', 'link']) {
    expect(readFileSync(await fileInside(join(root, 'way'), name), 'utf8')).toBe('found');
  }
});

test("a snapshot in Hugging Face's cache reaches the blobs of its own repository, and no other's", async () => {
  const snapshot = 'hub/models--me--net/snapshots/0a1b/onnx';
  const blobs = { model: modelWith('w.data'), weights: '', collection: COLLECTION_FILES['collection.json'] };
  const root = linked(
    { ...within('hub/models--me--net/blobs', blobs), 'hub/models--me--other/blobs/weights': '' },
    {
      [`${snapshot}/model.onnx`]: '../../../blobs/model',
      [`${snapshot}/w.data`]: '../../../blobs/weights',
      [`${snapshot}/collection.json`]: '../../../blobs/collection',
      [`${snapshot}/other`]: '../../../../models--me--other/blobs/weights',
    },
  );
  const folder = join(root, snapshot);
  expect(Object.keys((await findModelFiles(folder)).files)).toEqual(['model.onnx', 'w.data']);
  expect((await readCollection(folder)).name).toBe('café');
  await expectRefusal(fileInside(folder, 'other'), /leads outside/);
});

test('a model that is a link may have its weights linked from beside the real file', async () => {
  const links = { 'project/model.onnx': '../store/model.onnx', 'project/w.data': '../store/w.data' };
  const root = linked(within('store', classifier({ external: 'w.data' })), links);
  expect(Object.keys((await findModelFiles(join(root, 'project'))).files)).toEqual(['model.onnx', 'w.data']);
});

test('a collection stays in its folder when it is read as data, and when it is shrunk', async () => {
  const files = within('in', COLLECTION_FILES);
  const metadata = COLLECTION_FILES['metadata.csv'].replace('changed/ab12/3.png', '../own.png');
  const root = folderWith({ ...files, 'in/metadata.csv': metadata, 'own.png': COLLECTION_FILES['originals/3.png'] });
  expect((await readAll(join(root, 'in'))).records.map(({ problem }) => problem)).toEqual([
    expect.stringMatching(/leads outside/),
    undefined,
  ]);
  const other = linked({ ...files, 'own/a.txt': '' }, { 'in/notes': '../own' });
  await expectRefusal(
    shrinkCollection({ collection: join(other, 'in'), size: 1, out: join(other, 'out') }),
    /leads outside/,
  );
});

test("the files of a model that a collection carries stay in that model's folder", () => {
  const hash = '0'.repeat(64);
  const fits = (main: string, name: string): boolean =>
    storedModelSchema.safeParse({ main, files: { [name]: hash } }).success;
  expect([fits('m.onnx', 'm.onnx'), fits('../m.onnx', 'm.onnx'), fits('..\\m', '..\\m'), fits('../m', '../m')]).toEqual(
    [true, false, false, false],
  );
});

test('a model that is rewritten before it loads still takes its weights from its own folder', async () => {
  const folder = folderWith({
    'model.onnx': zipMapModel([0, 1, 2], 'w.data'),
    'w.data': new Uint8Array(Float32Array.of(1, 2, 3).buffer),
  });
  const session = await loadOnnx(join(folder, 'model.onnx'), 'model');
  const [row] = await session.rows({ X: { data: Float32Array.of(10, 20, 30), shape: [1, 3] } }, 'output_probability');
  expect([...row]).toEqual([11, 22, 33]);
});
