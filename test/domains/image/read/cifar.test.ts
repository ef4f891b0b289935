import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openImageSource } from '../../../../domains/image/read/index.js';
import { cifarFile, picture, readAll, viewOf } from '../../../support/image-data.js';
import { expectRefusal, fileWith, folderWith } from '../../../support/scratch-files.js';
import { sharedPath, testWithData } from '../../../support/shared-data.js';

const cifar10 = cifarFile([[3], [9], [0]]);
const cifar100 = cifarFile([
  [4, 30],
  [1, 99],
  [19, 7],
]);

test('CIFAR-10 planes become interleaved pixels, with the names beside the file', async () => {
  const root = folderWith({ 'a.bin.gz': gzipSync(cifar10), 'batches.meta.txt': 'plane\ncar\n\n' });
  expect(await readAll(join(root, 'a.bin.gz'), {}, viewOf(32, 32))).toMatchObject({
    classNames: ['plane', 'car'],
    records: ['3', '9', '0'].map((label, seed) => ({ label, image: picture(seed, 32, 32) })),
  });
});

test('CIFAR-100 gives fine labels, or coarse ones on request', async () => {
  const root = folderWith({ 'a.bin': cifar100, 'fine_label_names.txt': 'apple', 'coarse_label_names.txt': 'fish' });
  const fine = await readAll(join(root, 'a.bin'), {}, viewOf(32, 32));
  expect(fine).toMatchObject({ classNames: ['apple'], labels: ['30', '7', '99'] });
  expect(fine.records[2].image).toEqual(picture(2, 32, 32));
  const coarse = await openImageSource(join(root, 'a.bin'), { cifarLabels: 'coarse' });
  expect(coarse).toMatchObject({ classNames: ['fish'], labels: ['1', '19', '4'] });
});

test('a dark first record that starts like an IDX header is still CIFAR', async () => {
  const dark = Buffer.concat([Buffer.from([0, 0, 8, 3]), Buffer.alloc(3069, 2)]);
  expect((await openImageSource(fileWith('a.bin', dark))).classNamesFile).toBe('batches.meta.txt');
});

test.each<[string, Buffer, RegExp]>([
  ['a cut file', cifar10.subarray(0, 8000), /truncated.*record 3/],
  ['CIFAR-100 cut to a size that CIFAR-10 could have', cifar100.subarray(0, 3 * 3073), /truncated.*CIFAR-100/],
  ['a cut gzip', gzipSync(cifar10).subarray(0, -9), /truncated or damaged/],
  ['some other file', Buffer.alloc(3073, 200), /not a CIFAR/],
  ['an empty file', Buffer.alloc(0), /is empty/],
  ['a Git LFS pointer', Buffer.from('version https://git-lfs.github.com/spec/v1\n'), /git lfs pull/],
])('%s is refused on opening', (_, bytes, message) =>
  expectRefusal(openImageSource(fileWith('a.bin', bytes)), message),
);

testWithData('the real CIFAR-10 test images load, all different, starting with a cat and two ships', async () => {
  const { records, classNames = [] } = await readAll(sharedPath('cifar10/test_first5000.bin.gz'), {}, viewOf(32, 32));
  expect(new Set(records.map(({ contentHash }) => contentHash)).size).toBe(5000);
  expect(records.slice(0, 3).map(({ label }) => classNames[Number(label)])).toEqual(['cat', 'ship', 'ship']);
});
