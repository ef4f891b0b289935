import { join } from 'node:path';
import { zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { encodePng } from '../../../../domains/image/read/codec.js';
import { openImageSource, sourceFingerprint } from '../../../../domains/image/read/index.js';
import type { SourceOptions } from '../../../../domains/image/read/source.js';
import { cifarFile, idxFile, npyFile, picture, readAll } from '../../../support/image-data.js';
import { expectRefusal, folderWith } from '../../../support/scratch-files.js';

const png = await encodePng(picture(0));
const npy = npyFile('|u1', [1, 5, 6, 3], picture(0).data);
const oneLabel = npyFile('|u1', [1], Uint8Array.of(3));
const parquet = (columns: Record<string, unknown[]> = {}): Uint8Array =>
  new Uint8Array(
    parquetWriteBuffer({
      columnData: [
        { name: 'image', data: [png], type: 'BYTE_ARRAY' },
        ...Object.entries(columns).map(([name, data]) => ({ name, data })),
      ],
    }),
  );

/** The files, and the one of them to open. */
type Data = [files: Record<string, string | Uint8Array>, path: string];
const pathOf = (...[files, path]: Data): string => join(folderWith(files), path);

async function expectUnlabelled(path: string, options: SourceOptions): Promise<void> {
  expect(await readAll(path, options)).toMatchObject({
    labels: [],
    records: [{ label: '', image: picture(0) }],
  });
}

test.each<[string, ...Data]>([
  ['a folder of pictures', { 'a.png': png, 'README.txt': '' }, ''],
  ['a list of paths', { 'a.png': png, 'a.csv': 'Export\nfile_name\na.png\n' }, 'a.csv'],
  ['JSONL', { 'a.png': png, 'metadata.jsonl': '{"file_name":"a.png"}\n' }, ''],
  ['Parquet', { 'a.parquet': parquet() }, 'a.parquet'],
  ['an .npy', { 'x.npy': npy, 'other.npy': npy }, 'x.npy'],
  ['an .npz', { 'a.npz': zipSync({ 'x.npy': npy }) }, 'a.npz'],
  ['IDX', { 'a-images-idx3-ubyte': idxFile([1, 5, 6, 3], picture(0).data) }, 'a-images-idx3-ubyte'],
])('%s without labels is unlabelled, unless the config asks for labels', async (_, ...data) => {
  const path = pathOf(...data);
  await expectUnlabelled(path, {});
  for (const options of [{ labelled: true }, { labelColumn: 'kind' }, { labelsFile: `${path}.gone` }]) {
    await expectRefusal(openImageSource(path, options), /data\.labelled: false/);
  }
});

test.each<[string, ...Data]>([
  ['a table beside the pictures', { 'a.png': png, 'answers.csv': '' }, ''],
  ['annotations beside the pictures', { 'a.png': png, 'a.json': '{}' }, ''],
  ['another column', { 'a.png': png, 'a.csv': 'path,breed\na.png,pug\n' }, 'a.csv'],
  ['an empty label column', { 'a.png': png, 'a.csv': 'path,label\na.png,\n' }, 'a.csv'],
  ['another Parquet column', { 'a.parquet': parquet({ breed: ['pug'] }) }, 'a.parquet'],
  ['an array as long as the images', { 'x.npy': npy, 'answers.npy': oneLabel }, 'x.npy'],
  ['another array of an .npz', { 'a.npz': zipSync({ 'x.npy': npy, 'answers.npy': oneLabel }) }, 'a.npz'],
])('data with %s is unlabelled only if the config says so', async (_, ...data) => {
  const path = pathOf(...data);
  await expectRefusal(openImageSource(path), /data\.labelled: false/);
  await expectUnlabelled(path, { labelled: false });
});

test.each<[string, ...Data]>([
  ['class folders', { 'cat/a.png': png }, ''],
  ['a manifest', { 'a.png': png, 'a.csv': 'path,label\na.png,cat\n' }, 'a.csv'],
  ['an .npy', { 'x.npy': npy, 'y.npy': oneLabel }, 'x.npy'],
])('data.labelled: false ignores the labels of %s', async (_, ...data) => {
  const path = pathOf(...data);
  await expectUnlabelled(path, { labelled: false });
  expect(await sourceFingerprint(path, { labelled: false })).not.toBe(await sourceFingerprint(path));
});

test('data.labelled: false ignores the label bytes of CIFAR', async () => {
  const source = await readAll(pathOf({ 'a.bin': cifarFile([[3]]) }, 'a.bin'), { labelled: false });
  expect(source).toMatchObject({ labels: [], records: [{ label: '', problem: undefined }] });
});

test('the columns of groups are not taken for labels', async () => {
  const path = pathOf({ 'a.png': png, 'a.csv': 'path,Camera\na.png,left\n' }, 'a.csv');
  const source = await openImageSource(path, { groups: ['camera'] });
  for await (const record of source.records()) expect(record).toMatchObject({ label: '', groups: { camera: 'left' } });
  expect(source).toMatchObject({ labels: [] });
});

test('a JSONL manifest is labelled though its first row is not', async () => {
  const rows = '{"path":"a.png"}\n{"path":"a.png","label":"cat"}\n';
  expect((await openImageSource(pathOf({ 'a.png': png, 'a.jsonl': rows }, 'a.jsonl'))).labels).toEqual(['cat']);
});
