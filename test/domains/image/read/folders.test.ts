import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { fitToView } from '../../../../domains/image/preprocess/fit.js';
import { encodePng, hashPixels } from '../../../../domains/image/read/codec.js';
import { openImageSource, sourceFingerprint } from '../../../../domains/image/read/index.js';
import { mapLabels } from '../../../../tasks/label-mapping.js';
import { picture, readAll, viewOf } from '../../../support/image-data.js';
import { collect, expectRefusal, folderWith } from '../../../support/scratch-files.js';
import { sharedPath, testWithData } from '../../../support/shared-data.js';

const png = await encodePng(picture(0));
const pngsAt = (...names: string[]) => Object.fromEntries(names.map((name) => [name, png]));

test('class folders are read at any depth in code point order, without junk', async () => {
  const junk = pngsAt('cat/._a.png', '__MACOSX/cat/a.png', '.cache/a.png', 'cat/Thumbs.db', 'cat/notes.txt');
  const source = await readAll(
    folderWith({ ...junk, ...pngsAt('é/a.png', 'cat/x/B.PNG', 'cat/a.png', 'Zebra/a.png') }),
  );
  expect(source.records.map(({ name }) => name)).toEqual(['Zebra/a.png', 'cat/a.png', 'cat/x/B.PNG', 'é/a.png']);
  expect(source).toMatchObject({ labels: ['Zebra', 'cat', 'é'] });
  expect(source.records[2]).toMatchObject({ position: 2, label: 'cat', image: picture(0) });
});

test('links are followed, a loop ends, and a bad file spoils only itself', async () => {
  const root = folderWith({ ...pngsAt('cat/a.png', 'loose.png'), 'cat/b.png': 'no image' });
  symlinkSync(folderWith(pngsAt('a.png')), join(root, 'dog'));
  symlinkSync(root, join(root, 'cat/loop'));
  symlinkSync(join(root, 'gone'), join(root, 'cat/c.png'));
  expect((await readAll(root)).records.map(({ name, problem }) => [name, problem])).toEqual([
    ['cat/a.png', undefined],
    ['cat/b.png', expect.stringMatching(/not a JPEG/)],
    ['cat/c.png', expect.stringMatching(/does not exist/)],
    ['dog/a.png', undefined],
    ['loose.png', expect.stringMatching(/no class folder.*data.labelled: false/)],
  ]);
});

test('the folder 10 of the folders 0 to 11 is output 10', async () => {
  const source = await openImageSource(folderWith(pngsAt(...Array.from({ length: 12 }, (_, n) => `${n}/a.png`))));
  const { outputOf } = mapLabels({ labels: source.labels ?? [], outputs: 12 });
  for (const { name, label } of await collect(source.records())) expect(name).toBe(`${outputOf[label]}/a.png`);
});

test('an empty folder is a class that keeps its place, and a folder of other files is none', async () => {
  const root = folderWith({
    ...pngsAt('ash/a.png', 'cedar/a.png', 'elm/a.png'),
    'birch/.gitkeep': '',
    'notes/a.txt': '',
  });
  const { outputOf } = mapLabels({ ...(await openImageSource(root)), outputs: 4 });
  expect({ ...outputOf }).toEqual({ ash: 0, birch: 1, cedar: 2, elm: 3 });
});

test('one grey picture saved five ways gives one input and one hash', async () => {
  const grey = { ...picture(1, 9, 12, 1), data: picture(1, 9, 12, 1).data.map((value) => value & 0xf0) };
  const raw = () => sharp(grey.data, { raw: { width: 12, height: 9, channels: 1 } });
  const files = {
    'a/rgb.png': await raw().toColourspace('srgb').png().toBuffer(),
    'a/rgba.png': await raw().toColourspace('srgb').ensureAlpha().png().toBuffer(),
    'a/grey.png': await raw().toColourspace('b-w').png().toBuffer(),
    'a/grey-alpha.png': await raw().toColourspace('b-w').ensureAlpha().png().toBuffer(),
    'a/palette.png': await raw().png({ palette: true, dither: 0 }).toBuffer(),
  };
  const colourTypes = Object.values(files).map((file) => file[25]);
  expect(colourTypes).toEqual([2, 6, 0, 4, 3]);
  const expected = { image: fitToView(grey, viewOf(6, 5)), contentHash: hashPixels(grey) };
  expect((await readAll(folderWith(files))).records).toMatchObject(
    Array(5).fill({ ...expected, original: { width: 12, height: 9 } }),
  );
});

test('class names are taken from in or beside the folder, unless they are a label for each sample', async () => {
  const namesWith = async (files: Record<string, string>) =>
    (await openImageSource(join(folderWith({ ...files, ...pngsAt('test/a/a.png') }), 'test'))).classNames;
  expect(await namesWith({ 'classes.txt': 'b\na\n' })).toEqual(['b', 'a']);
  expect(await namesWith({ 'labels.txt': 'b\na\n', 'test/Labels.txt': 'c\na\n' })).toEqual(['c', 'a']);
  expect(await namesWith({ 'labels.txt': 'a\na\nb\na\nb\n' })).toBeUndefined();
});

test.each<[string[], string, RegExp]>([
  [[], 'none', /does not exist/],
  [['.DS_Store'], '', /empty or has no images/],
  [['train/cat/a.png', 'test/cat/a.png'], '', /holds splits.*such as .*test\./],
  [['a.png'], 'a.png', /single image/],
  [['test_batch.bin'], '', /Name one of its data files: "test_batch.bin"/],
  [['a.xlsx'], 'a.xlsx', /save it as CSV/],
  [['a.dat'], 'a.dat', /in no format that is read/],
])('with the files %j, the path %j is refused with the fix', (names, path, message) =>
  expectRefusal(openImageSource(join(folderWith(pngsAt(...names)), path)), message),
);

test('a class called train is not taken for a split', async () => {
  expect((await openImageSource(folderWith(pngsAt('train/a.png', 'bus/a.png')))).labels).toEqual(['bus', 'train']);
});

test('the fingerprint changes with the images and the class names, and not with junk', async () => {
  const root = folderWith(pngsAt('cat/a.png'));
  mkdirSync(join(root, 'dog'));
  const changes = async (name: string): Promise<boolean> => {
    const before = await sourceFingerprint(root);
    writeFileSync(join(root, name), 'other');
    return before !== (await sourceFingerprint(root));
  };
  for (const name of ['cat/a.png', 'dog/a.png', 'labels.txt']) expect(await changes(name), name).toBe(true);
  expect(await changes('cat/.DS_Store')).toBe(false);
});

testWithData('the ImageNet sample maps to every fifth of 1,000 outputs', async () => {
  const { labels = [], classNames } = await openImageSource(sharedPath('imagenet-sample'));
  const { outputOf } = mapLabels({ labels, outputs: 1000, dataClassNames: classNames });
  expect(labels.map((label) => outputOf[label])).toEqual(Array.from({ length: 200 }, (_, index) => 5 * index));
});
