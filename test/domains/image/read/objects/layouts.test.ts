import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { OtherTask } from '../../../../../core/util/errors.js';
import { openImageSource } from '../../../../../domains/image/read/index.js';
import { framedObjects } from '../../../../../domains/image/read/objects/annotation.js';
import { objectFormatOf, objectReader, readObjectSet } from '../../../../../domains/image/read/objects/index.js';
import type { ObjectSet } from '../../../../../domains/image/read/objects/object-set.js';
import { expectRefusal, folderWith } from '../../../../support/scratch-files.js';
import { sharedPath, testWithData } from '../../../../support/shared-data.js';
import { CAT, coco, dataWith, type Files, png, ROW, read, readPath, voc } from './support.js';

const OTHER_ROW = '0 0.5 0.5 1 1';
const cocoDownload = {
  'annotations/instances_val2017.json': coco(),
  'annotations/instances_train2017.json': coco({}, { bbox: [0, 0, 100, 50] }, { file_name: 'b.png' }),
  'annotations/captions_val2017.json': coco({}, { bbox: undefined }),
  'val2017/a.png': png,
  'train2017/b.png': png,
};
const ultralytics = {
  'images/val/a.png': png,
  'labels/val/a.txt': ROW,
  'images/train/b.png': png,
  'labels/train/b.txt': OTHER_ROW,
  'labels/train.cache': 'x',
};
const roboflow = {
  'data.yaml': "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnc: 1\nnames: ['cat']",
  'valid/images/a.png': png,
  'valid/labels/a.txt': ROW,
  'train/images/b.png': png,
  'train/labels/b.txt': OTHER_ROW,
};
const devkit = {
  'Annotations/a.xml': voc(),
  'Annotations/b.xml': voc(),
  'JPEGImages/a.png': png,
  'JPEGImages/b.png': png,
  'ImageSets/Main/val.txt': 'a\r\n',
  'ImageSets/Main/train.txt': 'b\n',
  'ImageSets/Main/cat_val.txt': 'a  1\n',
};
const flatYolo = { 'images/a.png': png, 'labels/a.txt': ROW, 'classes.txt': 'cat' };
const flatVoc = { 'images/a.png': png, 'annotations/a.xml': voc() };
const withYaml = (yaml: string): Files => ({ ...ultralytics, 'data.yaml': `${yaml}\nnames: {0: cat}` });

const LAYOUTS: [what: string, format: string, files: Files, paths: string[]][] = [
  ["COCO's download", 'coco', cocoDownload, ['', 'annotations', 'annotations/instances_val2017.json', 'val2017']],
  ['COCO with images/val', 'coco', { 'annotations/val.json': coco(), 'images/val/a.png': png }, ['', 'images/val']],
  ['COCO beside images', 'coco', { 'result.json': coco(), 'images/a.png': png }, ['', 'result.json', 'images']],
  ["Roboflow's COCO", 'coco', { 'valid/_annotations.coco.json': coco(), 'valid/a.png': png }, ['', 'valid']],
  [
    'COCO with paths from Windows',
    'coco',
    { 'a.json': `\ufeff${coco({}, {}, { file_name: 'C:\\photos\\a.png' })}`, 'images/a.png': png },
    [''],
  ],
  ["Ultralytics' folders", 'yolo', withYaml('val: images/val'), ['', 'data.yaml', 'images/val']],
  ['the same without a data.yaml', 'yolo', { ...ultralytics, 'classes.txt': 'cat' }, ['', 'images/val']],
  ['a path from another machine', 'yolo', withYaml('path: /content/pets\nval: [images\\val]'), ['data.yaml']],
  ['a test split alone', 'yolo', withYaml('val:\ntest: images/val'), ['data.yaml']],
  [
    'a list',
    'yolo',
    { ...withYaml('val: val.txt'), 'val.txt': './images/val/a.png\r\n\r\n' },
    ['data.yaml', 'val.txt'],
  ],
  ["Roboflow's YOLO", 'yolo', roboflow, ['', 'data.yaml', 'valid', 'valid/images']],
  ['images and labels', 'yolo', flatYolo, ['', 'images', 'labels']],
  ['rows beside pictures', 'yolo', { 'a.png': png, 'a.TXT': ROW, 'classes.txt': 'cat' }, ['']],
  ["VOC's download", 'voc', devkit, ['', 'ImageSets/Main/val.txt', 'ImageSets/Main/cat_val.txt']],
  ['images and annotations', 'voc', flatVoc, ['', 'images', 'annotations']],
  ['XML beside pictures', 'voc', { 'a.png': png, 'a.xml': voc() }, ['']],
  ['XML that names its picture', 'voc', { 'a.png': png, '1.xml': voc() }, ['']],
  ['XML named after the whole file', 'voc', { 'b.png': png, 'b.png.xml': voc() }, ['']],
];

test.each(LAYOUTS)('%s: every path gives the same box', async (_what, format, files, paths) => {
  const folder = folderWith(files);
  for (const path of paths.map((each) => join(folder, each))) {
    expect(await objectFormatOf(path), path).toBe(format);
    expect(await readPath(path), path).toMatchObject({
      labels: ['cat'],
      records: [{ size: [100, 50], objects: [CAT] }],
    });
  }
});

test.each<[string, Files]>([
  ['COCO', cocoDownload],
  ['YOLO', ultralytics],
  ['a data.yaml', roboflow],
  ['VOC', devkit],
])('one folder of %s gives training its own split', async (_what, files) => {
  expect((await read(files, '', {}, 'train')).records).toMatchObject([{ name: 'b.png', size: [100, 50] }]);
});

test('a subfolder is no split because its name has such a word', async () => {
  const files = {
    'images/test_track/a.png': png,
    'labels/test_track/a.txt': ROW,
    'images/town/a.png': png,
    'labels/town/a.txt': '',
  };
  expect((await read(files)).records.map(({ name }) => name)).toEqual(['test_track/a.png', 'town/a.png']);
});

test('data.images names the pictures where they are not found, and not those of the training data', async () => {
  const folder = folderWith({
    'set/x.json': coco(),
    'set/train.json': coco(),
    'set/train/a.png': 'x',
    'far/away/a.png': png,
  });
  const keys = { images: join(folder, 'far/away') };
  await expectRefusal(readPath(join(folder, 'set/x.json')), /such as "a.png", are not in .* data\.images/);
  expect((await readPath(join(folder, 'set/x.json'), keys)).records).toMatchObject([{ objects: [CAT] }]);
  expect((await readPath(join(folder, 'set/train.json'), keys, 'train')).records[0].unreadable).toMatch(/not a JPEG/);
});

test.each<[string, Files, string, object]>([
  ['pictures in subfolders', { 'day/a.png': png, 'README.txt': '' }, '', {}],
  ['pictures beside an unrelated COCO file', { 'new/a.png': png, 'instances.json': coco() }, 'new', {}],
  ['a manifest', { 'a.png': png, 'a.csv': 'file_name\na.png' }, 'a.csv', {}],
  ['COCO without annotations', { 'a.png': png, 'a.json': coco({ annotations: undefined }) }, '', {}],
  ['COCO whose labels are ignored', { 'a.png': png, 'a.json': coco({}, { bbox: [] }) }, '', { labelled: false }],
  ['YOLO whose labels are ignored', { ...roboflow, 'valid/labels/a.txt': '?' }, '', { labelled: false }],
  ['VOC whose labels are ignored', { ...flatVoc, 'annotations/a.xml': '<' }, '', { labelled: false }],
])('%s are unlabelled', async (_what, files, path, keys) => {
  const { labels, records } = await read(files, path, keys);
  expect([labels, records.map(({ objects, unreadable }) => objects ?? unreadable)]).toEqual([[], [undefined]]);
});

test.each<[Files, string, RegExp]>([
  [{ 'a.png': png, 'boxes.csv': 'file,xmin' }, '', /No boxes were found .* "boxes.csv".* data\.labelled: false/],
  [{ 'a.png': png, 'a.txt': 'A cat.' }, '', /No boxes were found .* "a.txt"/],
  [{ 'a.png': png, 'a.csv': 'file,label\na.png,cat' }, 'a.csv', /a detector's labels are boxes/],
  [{ 'a.png': png, 'x.json': coco(), 'y.json': coco() }, '', /several COCO files \("x.json", "y.json"\)/],
  [{ 'a.png': png, 'a.xml': voc() }, 'a.xml', /single XML file/],
  [{ ...ultralytics, 'images/val2/c.png': png }, '', /several splits \("train", "val", "val2"\)/],
  [withYaml('train: images/train'), '', /no "val" or "test"/],
  [withYaml('val: images/valid'), '', /"images\/valid" as "val", but .* does not exist/],
])('what may be annotations in another form is not passed over: %#', async (files, path, message) => {
  await expectRefusal(read(files, path), message);
});

test.each<[Files, string]>([
  [cocoDownload, ''],
  [cocoDownload, 'annotations/instances_val2017.json'],
  [roboflow, ''],
  [roboflow, 'data.yaml'],
  [flatYolo, ''],
  [devkit, ''],
  [devkit, 'ImageSets/Main/val.txt'],
  [{ 'a.png': png, 'a.xml': voc() }, ''],
])('the reader of classes hands boxes to detection: %#', async (files, path) => {
  const error = await openImageSource(join(folderWith(files), path)).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(OtherTask);
  expect(error).toMatchObject({ task: 'detection' });
});

test("a classifier's data stays its own although boxes lie near", async () => {
  const classes = folderWith({ 'cat/a.png': png, 'dog/a.png': png, 'boxes.json': coco() });
  expect((await openImageSource(classes)).labels).toEqual(['cat', 'dog']);
  expect((await openImageSource(join(folderWith(flatYolo), 'images'))).labels).toEqual([]);
});

test.each<[Files, string]>([
  [flatYolo, ''],
  [{ 'data.yaml': 'val: v.txt\nnc: 1', 'v.txt': 'a.png', 'a.png': png, 'a.txt': ROW }, 'data.yaml'],
  [{ 'a.json': coco(), 'a.png': png }, 'a.json'],
  [{ ...flatVoc, 'ImageSets/Main/val.txt': 'a' }, ''],
])('the fingerprint changes with each file that is read: %#', async (files, path) => {
  const folder = folderWith(files);
  const fingerprint = (): Promise<string> => objectReader.fingerprint(join(folder, path), dataWith());
  const seen = new Set([await fingerprint(), await fingerprint()]);
  for (const name of Object.keys(files)) {
    utimesSync(join(folder, name), 1, 1);
    seen.add(await fingerprint());
  }
  expect(seen.size).toBe(1 + Object.keys(files).length);
});

testWithData("COCO's photos have the same 898 boxes as COCO and as YOLO", async () => {
  const [fromCoco, fromYolo] = await Promise.all(
    ['instances.json', ''].map(async (name) => {
      const set = (await readObjectSet(sharedPath('detection', name), {})) as ObjectSet;
      const objects = set.pictures.flatMap((each) => framedObjects(each, set.format, each.stated ?? [1, 1], {}));
      return { ...set, objects };
    }),
  );
  expect([fromYolo.format, fromYolo.classNames]).toEqual(['yolo', fromCoco.classNames]);
  expect([fromCoco.objects.length, fromCoco.classIds?.at(-1)]).toEqual([898, 90]);
  expect(fromYolo.objects).toEqual(
    fromCoco.objects.map(({ name, box }) => ({ name, box: box.map((edge) => expect.closeTo(edge, 3)) })),
  );
});
