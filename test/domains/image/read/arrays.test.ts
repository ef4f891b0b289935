import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { hashPixels } from '../../../../domains/image/read/codec.js';
import { openImageSource } from '../../../../domains/image/read/index.js';
import { mapLabels } from '../../../../tasks/label-mapping.js';
import { fixture, idxFile, npyFile, picture, readAll, viewOf } from '../../../support/image-data.js';
import { expectRefusal, fileWith, folderWith } from '../../../support/scratch-files.js';

const EXPECTED = ['2', '0', '1', '2'].map((label, seed) => ({
  position: seed,
  label,
  image: picture(seed),
  contentHash: hashPixels(picture(seed)),
}));
const greys = [0, 1].map((seed) => picture(seed, 5, 6, 1));
const greyBytes = Buffer.concat(greys.map(({ data }) => data));
const idxImages = idxFile([2, 5, 6], greyBytes);
const idxLabels = idxFile([2], [7, 3]);

const readPair = (images: Buffer, labels = idxLabels, view = viewOf(6, 5)) =>
  readAll(fileWith('a', images), { labelsFile: fileWith('b', labels) }, view);

test.each([
  'x_test.npy',
  'keras.npz',
  'unnamed.npz',
  'unit-float-nchw.npz',
  'half-float.npz',
  'big-endian.npz',
  'fortran.npz',
  'sixteen-bit.npz',
])('%s, written by NumPy, gives the same pictures and labels', async (name) => {
  expect(await readAll(fixture(name))).toMatchObject({ labels: ['0', '1', '2'], records: EXPECTED });
});

test('labels may be strings', async () => {
  const { records } = await readAll(fixture('string-labels.npz'));
  expect(records.map(({ label }) => label)).toEqual(['dog', 'chat', 'éléphant', 'dog']);
});

test('another array of an .npz can be named, and brings its own labels', async () => {
  expect((await readAll(fixture('keras.npz'), { imageColumn: 'x_train' })).records).toMatchObject([EXPECTED[0]]);
  await expectRefusal(openImageSource(fixture('keras.npz'), { imageColumn: 'z' }), /no array named "z".*"x_train"/);
});

test.each([
  ['t10k-images-idx3-ubyte.gz', 't10k-labels-idx1-ubyte.gz'],
  ['t10k-images.idx3-ubyte', 't10k-labels.idx1-ubyte.gz'],
  ['testX.npy', 'testY.npy'],
  ['fox_data_images.npy', 'fox_data_labels.npy'],
  ['photos.npy', 'labels.npy'],
])('the labels of %s are found in %s', async (imagesName, labelsName) => {
  const npy = imagesName.endsWith('.npy');
  const root = folderWith({
    [imagesName]: gzipSync(npy ? npyFile('|u1', [2, 5, 6], greyBytes) : idxImages),
    [labelsName]: npy ? npyFile('<i4', [2], Int32Array.of(7, 3)) : gzipSync(idxLabels),
  });
  expect((await readAll(join(root, imagesName), {}, viewOf(6, 5, { channels: 1 }))).records).toMatchObject([
    { label: '7', image: greys[0] },
    { label: '3', image: greys[1] },
  ]);
});

test('flat rows of a square length are grey pictures, and a fourth channel is alpha', async () => {
  const flat = await readPair(idxFile([2, 4], [1, 2, 3, 4, 5, 6, 7, 8]), idxLabels, viewOf(2, 2, { channels: 1 }));
  expect(flat.records[1].image?.data).toEqual(Uint8Array.of(5, 6, 7, 8));
  const rgba = await readPair(
    idxFile([2, 2, 2, 4], Array(4).fill([1, 2, 3, 255, 1, 2, 3, 0]).flat()),
    idxLabels,
    viewOf(2, 2),
  );
  expect(rgba.records[0].image?.data.slice(0, 6)).toEqual(Uint8Array.of(1, 2, 3, 255, 255, 255));
});

test('a NaN pixel or a NaN label spoils only its own record', async () => {
  const images = npyFile('<f4', [3, 1, 1], Float32Array.of(Number.NaN, 0.5, 1));
  const { records } = await readPair(images, npyFile('<f4', [3], Float32Array.of(0, Number.NaN, 1)));
  expect(records.map(({ problem }) => problem)).toEqual([expect.stringMatching(/NaN/), 'it has no label', undefined]);
});

test('the labels -1 and 1 are the two classes of a binary model', async () => {
  const { labels } = await readPair(idxImages, npyFile('|i1', [2], Int8Array.of(1, -1)));
  expect({ ...mapLabels({ labels, outputs: 2 }).outputOf }).toEqual({ '-1': 0, 1: 1 });
});

test.each<[string, Buffer, Buffer, RegExp]>([
  ['a cut file', idxImages.subarray(0, -1), idxLabels, /truncated/],
  ['a cut gzip', gzipSync(idxImages).subarray(0, -4), idxLabels, /truncated/],
  ['a gzip of a cut file', gzipSync(idxImages.subarray(0, -1)), idxLabels, /truncated/],
  ['data past the end', Buffer.concat([idxImages, greyBytes]), idxLabels, /more data than its header/],
  ['too few labels', idxImages, idxFile([1], [7]), /2 images, but .* 1 labels/],
  ['labels for images', idxLabels, idxLabels, /not a stack of images/],
  ['several classes an image', idxImages, idxFile([2, 2], [1, 0, 1, 1]), /Row 1 .* not one-hot/],
  ['fractions for labels', idxImages, npyFile('<f4', [2], Float32Array.of(0, 0.5)), /label 0.5/],
  ['a header past the limits', gzipSync(idxFile([2, 60_000, 60_000], [])), idxLabels, /past the limits/],
  ['no records', idxFile([0, 5, 6], []), idxLabels, /holds no records/],
])('%s is refused', (_, images, labels, message) => expectRefusal(readPair(images, labels), message));

test('normalised pixels, pickled arrays, missing labels and a damaged .npz are refused', async () => {
  await expectRefusal(openImageSource(fixture('normalised.npz')), /from -2 to 2.\d+.*normalised/);
  await expectRefusal(openImageSource(fixture('pickled.npz')), /pickled Python objects/);
  await expectRefusal(
    openImageSource(fileWith('a-images-idx3-ubyte', idxImages), { labelled: true }),
    /data.labelsFile/,
  );
  const npz = readFileSync(fixture('unnamed.npz'));
  await expectRefusal(openImageSource(fileWith('a.npz', npz.subarray(0, 2000))), /truncated/);
  npz[1000] ^= 1;
  await expectRefusal(readAll(fileWith('a.npz', npz)), /wrong checksum/);
});
