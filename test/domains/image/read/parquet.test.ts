import { readFileSync } from 'node:fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { encodePng, hashPixels } from '../../../../domains/image/read/codec.js';
import { openImageSource } from '../../../../domains/image/read/index.js';
import { mapLabels } from '../../../../tasks/label-mapping.js';
import { fixture, picture, readAll } from '../../../support/image-data.js';
import { expectRefusal, fileWith, folderWith } from '../../../support/scratch-files.js';

const shard = readFileSync(fixture('datasets.parquet'));
const png = await encodePng(picture(0));

function parquetWith(images: (Uint8Array | null)[], labels: Record<string, unknown[]>, features = {}): string {
  const columnData = Object.entries({ image: images, ...labels }).map(([name, data]) => ({ name, data }));
  const kvMetadata = [{ key: 'huggingface', value: JSON.stringify({ info: { features } }) }];
  return fileWith('a.parquet', new Uint8Array(parquetWriteBuffer({ columnData, kvMetadata })));
}

test.each(['datasets', 'snappy', 'zstd', 'gzip'])('%s.parquet gives its pictures and class names', async (name) => {
  expect(await readAll(fixture(`${name}.parquet`))).toMatchObject({
    classNames: ['cat', 'dog', 'bird'],
    records: ['2', '0', '1', '2'].map((label, seed) => ({ label, contentHash: hashPixels(picture(seed)) })),
  });
});

test('the shards of a folder are one source, unless they are of several splits', async () => {
  const { records } = await readAll(folderWith({ 'data/test-1.parquet': shard, 'data/test-0.parquet': shard }));
  expect(records.slice(3, 5)).toMatchObject([
    { position: 3, name: 'test-0.parquet#3' },
    { position: 4, name: 'test-1.parquet#0' },
  ]);
  const mixed = folderWith({ 'train-0.parquet': shard, 'test-0.parquet': shard });
  await expectRefusal(openImageSource(mixed), /several splits/);
});

test('plain bytes and text labels are read, and an empty cell spoils only its row', async () => {
  expect((await readAll(parquetWith([png, null, png], { Label: ['cat', 'dog', null] }))).records).toMatchObject([
    { label: 'cat', image: picture(0) },
    { problem: expect.stringMatching(/no image/) },
    { problem: 'it has no label' },
  ]);
});

test("CIFAR-100's two label columns are chosen between", async () => {
  const path = parquetWith([png], { fine_label: [42], coarse_label: [7] });
  expect((await openImageSource(path)).labels).toEqual(['42']);
  expect((await openImageSource(path, { cifarLabels: 'coarse' })).labels).toEqual(['7']);
});

test('an index keeps its output where the classes are named by numbers', async () => {
  const features = { digit: { _type: 'ClassLabel', names: ['0', '1', '10', '2'] } };
  const { records, labels = [], classNames } = await readAll(parquetWith([png, png], { digit: [2, 3] }, features));
  const { outputOf } = mapLabels({ labels, outputs: 4, dataClassNames: classNames });
  expect(records.map(({ label }) => outputOf[label])).toEqual([2, 3]);
});

test('a cut file, withheld labels and a missing column are refused', async () => {
  await expectRefusal(openImageSource(fileWith('a.parquet', shard.subarray(0, 2000))), /truncated/);
  await expectRefusal(
    openImageSource(parquetWith([png], { label: [-1] }, { label: { _type: 'ClassLabel', names: ['cat'] } })),
    /labelled split/,
  );
  await expectRefusal(openImageSource(parquetWith([png], { kind: [1] })), /"kind".*data.labelColumn/);
});
