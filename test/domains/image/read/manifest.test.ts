import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { encodePng } from '../../../../domains/image/read/codec.js';
import { openImageSource, sourceFingerprint } from '../../../../domains/image/read/index.js';
import { picture, readAll } from '../../../support/image-data.js';
import { expectRefusal, fileWith, folderWith } from '../../../support/scratch-files.js';

const images = { 'my photos/é.png': await encodePng(picture(0)), 'b.png': await encodePng(picture(1)) };

test.each([
  ['metadata.csv', 'file_name,label\nmy photos/é.png,3\nb.png,10\n'],
  ['metadata.csv', 'Export\r\nImage;Label\r\n.\\my photos\\e\u0301.png;3,0\r\nb.png;1.000e+01\r\n'],
  ['metadata.jsonl', '{"path":"my photos/é.png","label":3}\n{"path":"b.png","label":"10"}\n'],
])('a folder with %s is read through it: %j', async (name, content) => {
  expect(await readAll(folderWith({ ...images, [name]: content }))).toMatchObject({
    records: [
      { label: '3', image: picture(0) },
      { label: '10', image: picture(1) },
    ],
  });
});

test('the columns can be named, and paths are relative to the manifest', async () => {
  const root = folderWith({ ...images, 'lists/a.tsv': 'photo\tlabel\tbreed\n../b.png\tdog\tpug\n' });
  const { records } = await readAll(join(root, 'lists/a.tsv'), { imageColumn: 'Photo', labelColumn: 'breed' });
  expect(records).toMatchObject([{ label: 'pug', image: picture(1) }]);
});

test('a manifest and its class names are read in the encoding that is named', async () => {
  const [rows, names] = ['path,label\nb.png,é\n', 'é\nü\n'].map((text) => Buffer.from(text, 'latin1'));
  const root = folderWith({ ...images, 'metadata.csv': rows, 'classes.txt': names });
  const source = await readAll(root, { charset: { name: 'windows-1252', setting: 'data.encoding' } });
  expect(source).toMatchObject({ labels: ['é'], classNames: ['é', 'ü'], records: [{ image: picture(1) }] });
});

test('a bad row keeps its position and spoils only itself', async () => {
  const rows = 'path,label\ngone.png,a\n,-\nb.png,\nhttps://photos.invalid/a.png,a\nmy photos,a\nb.png,a\n';
  const { records, labels } = await readAll(folderWith({ ...images, 'metadata.csv': rows }));
  const reasons = [/does not exist/, /no path/, /no label/, /URL/, /is a folder/];
  expect(records.map(({ problem }) => problem)).toEqual([...reasons.map((r) => expect.stringMatching(r)), undefined]);
  expect([records[1].name, records[5].position, labels]).toEqual(['line 3', 5, ['a']]);
});

test('a manifest without rows or without labels is refused', async () => {
  await expectRefusal(openImageSource(fileWith('a.csv', 'path,label\n')), /no samples/);
  await expectRefusal(openImageSource(fileWith('a.csv', 'path,label\na.png,\n')), /No sample .* has a label/);
});

test('the fingerprint covers the images that the manifest lists, and the options', async () => {
  const root = folderWith({ ...images, 'metadata.csv': 'path,label,class\nb.png,a,b\n' });
  const before = await sourceFingerprint(root);
  expect(await sourceFingerprint(root, { labelColumn: 'class' })).not.toBe(before);
  writeFileSync(join(root, 'my photos/é.png'), 'other');
  expect(await sourceFingerprint(root)).toBe(before);
  writeFileSync(join(root, 'b.png'), 'other');
  expect(await sourceFingerprint(root)).not.toBe(before);
});
