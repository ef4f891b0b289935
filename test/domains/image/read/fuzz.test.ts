import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { test } from 'vitest';
import { damaged, expectReadOrRefused } from '../../../support/damage.js';
import { cifarFile, fixture, idxFile, picture, readAll } from '../../../support/image-data.js';
import { folderWith } from '../../../support/scratch-files.js';

const bytesOf = (name: string): Buffer => readFileSync(fixture(name));
const idxImages = idxFile([3, 5, 6], picture(0).data);
const COMPANIONS = {
  'images-idx3-ubyte': idxImages,
  'labels-idx1-ubyte': idxFile([3], [0, 1, 2]),
  'x.npy': bytesOf('x_test.npy'),
  'y.npy': bytesOf('y_test.npy'),
};

test.each<[string, Buffer, string?]>([
  ['images-idx3-ubyte', idxImages],
  ['images-idx3-ubyte.gz', gzipSync(idxImages)],
  ['labels-idx1-ubyte', COMPANIONS['labels-idx1-ubyte'], 'images-idx3-ubyte'],
  ['x.npy', COMPANIONS['x.npy']],
  ['y.npy', COMPANIONS['y.npy'], 'x.npy'],
  ['stored.npz', bytesOf('keras.npz')],
  ['deflated.npz', bytesOf('fortran.npz')],
  ['batch.bin', cifarFile([[1], [2]])],
])('a damaged %s is read or refused, and nothing else is thrown', async (name, original, opened = name) => {
  const folder = folderWith(COMPANIONS);
  await expectReadOrRefused(damaged(original), 80, (bytes) => {
    writeFileSync(join(folder, name), bytes);
    return readAll(join(folder, opened));
  });
});
