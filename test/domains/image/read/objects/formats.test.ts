import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../../../../core/config/limits.js';
import { loadSharp } from '../../../../../domains/image/read/sharp.js';
import { expectRefusal } from '../../../../support/scratch-files.js';
import { bndbox, CAT, coco, type Files, png, ROW, read, voc } from './support.js';

const asCoco = (json: string, picture: Uint8Array = png): Files => ({ 'a.json': json, 'a.png': picture });
const asYolo = (rows: string, more: Files = { 'classes.txt': 'cat\ndog' }): Files => ({
  'images/a.png': png,
  'labels/a.txt': rows,
  ...more,
});
const asVoc = (xml: string): Files => ({ 'JPEGImages/a.png': png, 'Annotations/a.xml': xml });
const vocCat = (edges: unknown[], size?: number[]): Files =>
  asVoc(voc(`<object><name>cat</name>${bndbox(edges)}</object>`, size));
const objectsOf = async (files: Files, keys = {}) => (await read(files, '', keys)).records[0].objects;

describe('COCO', () => {
  test('keeps crowds, areas, sparse ids, fields and pictures without objects', async () => {
    const json = coco({
      images: [
        { id: 'x', file_name: 'a.png', width: 100, height: 50, Camera: 'front' },
        { id: 2, file_name: 'b.png' },
        { id: 3, file_name: 'lost.png' },
      ],
      annotations: [{ image_id: 'x', category_id: '10', bbox: ['10', 10, 40, 30], area: 700, iscrowd: 1 }],
      categories: [{ id: 10, name: 'cat' }, { id: 2, name: 'dog' }, { id: 90 }, { id: 0, name: 'cat' }],
    });
    expect(await read({ ...asCoco(json), 'b.png': png }, '', { groups: ['camera'] })).toMatchObject({
      labels: ['cat'],
      classNames: ['dog', 'cat', '90'],
      classIds: [2, 10, 90],
      records: [
        { groups: { camera: 'front' }, objects: [{ ...CAT, area: 700, isCrowd: true }] },
        { groups: { camera: '' }, size: [100, 50], objects: [] },
        { name: 'lost.png', unreadable: expect.stringMatching(/does not exist/) },
      ],
    });
    await expectRefusal(read(asCoco(json), '', { groups: ['video'] }), /no column named "video".* "Camera"/);
  });

  test('gives no class ids where they are text', async () => {
    const source = await read(asCoco(coco({ categories: [{ id: 'c', name: 'cat' }] }, { category_id: 'c' })));
    expect([source.labels, source.classIds]).toEqual([['cat'], undefined]);
  });

  test.each<[string, RegExp]>([
    ['[{"image_id":1,"bbox":[0,0,1,1],"score":0.5}]', /a model's detections/],
    ['{"shapes":[]}', /no COCO annotation file: it has "shapes"/],
    [coco().slice(0, -9), /not valid JSON/],
    [coco({ images: [] }), /lists no pictures/],
    [coco({ annotations: [1] }), /"annotations" is no list of objects/],
    [coco({ categories: [{ id: 3 }, { id: '3' }] }), /two categories with the id "3"/],
    [coco({}, { bbox: [1, 2, null, 4] }), /annotations\[0\] \(id 9\) has no "bbox" of four numbers/],
    [coco({}, { image_id: 2 }), /image_id "2", which "images" lacks/],
    [coco({}, { category_id: 0 }), /category_id "0", and "categories" has "3"/],
    [coco({}, { bbox: [0.1, 0.2, 0.4, 0.6] }), /seem to be shares/],
  ])('refuses %s', (json, message) => expectRefusal(read(asCoco(json), 'a.json'), message));

  test('in a collection names no file outside it', async () => {
    const files = { 'set/a.json': coco({}, {}, { file_name: '../a.png' }), 'set/collection.json': '{}', 'a.png': png };
    await expectRefusal(read(files, 'set/a.json'), /leads outside the collection/);
  });
});

describe('YOLO', () => {
  test.each([
    '\ufeff0\t0.3  0.5 0.4 0.6 \r\n\r\n',
    '0.0 3e-1 .5 0.4 0.6',
    '0 0,3 0,5 0,4 0,6',
    '0,0.3,0.5,0.4,0.6',
    '0, 0.3, 0.5, 0.4, 0.6',
    '0;0,3;0,5;0,4;0,6',
    `# cats\n${ROW}${ROW}`,
    '0 0.1 0.8 0.3 0.2 0.5 0.6',
  ])('reads %j', async (rows) => expect(await objectsOf(asYolo(rows))).toEqual([CAT]));

  test('takes no keypoints for a polygon', async () => {
    const yaml = { 'data.yaml': 'val: images\nkpt_shape: [1, 2]\nnames: [cat]' };
    expect(await objectsOf(asYolo('0 0.3 0.5 0.4 0.6 0.2 0.2', yaml))).toEqual([CAT]);
  });

  test.each<[string, string[]]>([
    ['', ['0', '1', '2']],
    ['nc: 4', ['0', '1', '2', '3']],
    ['names: {2: no, 0: 7}', ['7', '1', 'no']],
    ['names: [crane, dog, crane]', ['crane', 'dog', 'crane (2)']],
  ])('has its classes in index order with %j', async (keys, classNames) => {
    const source = await read(asYolo('2 .5 .5 1 1', { 'data.yaml': `val: images\n${keys}` }), 'data.yaml');
    expect([source.classNames, source.labels]).toEqual([classNames, [classNames[2]]]);
  });

  test.each<[string, RegExp]>([
    [`${ROW}cat 0.3 0.5 0.4 0.6`, /a\.txt, line 2: "cat .*" is no YOLO row/],
    ['0 0.3 0.5 0.4', /line 1: .* no YOLO row/],
    ['0 0.3 0.5 0.4 0.6 0.9', /sixth number/],
    ['2 0.3 0.5 0.4 0.6', /no class 2, as .*classes\.txt has the classes 0 to 1/],
  ])('refuses %j', (rows, message) => expectRefusal(read(asYolo(rows)), message));

  test('refuses input past the limits', async () => {
    await expectRefusal(read(asYolo('4000000000 .5 .5 1 1', {})), /limit of 100,000 classes/);
    await expectRefusal(read(asYolo(ROW, { 'data.yaml': 'val: images\nnc: 4000000000' })), /limit of 100,000 classes/);
    const rows = Array.from({ length: LIMITS.pictureObjects + 1 }, (_, i) => `0 .5 .5 .1 ${i / 1e5}\n`);
    await expectRefusal(read(asYolo(rows.join(''))), /limit of 20,000 objects in a\.png/);
  });
});

describe('VOC', () => {
  test('takes a difficult object for a crowd, and no part for an object', async () => {
    const part = `<part><name>head</name>${bndbox([1, 1, 5, 5])}</part>`;
    const objects =
      `<object>${part}<name> R&amp;D </name><difficult>1</difficult>${bndbox([1, 1, 100, 50])}</object>` +
      `<object><name>cat</name><difficult>0</difficult>${bndbox(['11.0', 11, 50, 40])}</object>`;
    const { classNames, records } = await read(asVoc(voc(objects, [0, 0])));
    expect(classNames).toEqual(['R&D', 'cat']);
    expect(records[0].objects).toEqual([{ name: 'R&D', box: [0, 0, 1, 1], isCrowd: true }, CAT]);
  });

  test.each<[Files, RegExp]>([
    [asVoc(voc().slice(0, -20)), /a\.xml is not valid XML: .*line 2/],
    [asVoc('<annotations><image/></annotations>'), /no Pascal VOC file/],
    [asVoc(voc(`<object>${bndbox([1, 1, 2, 2])}</object>`)), /object 1 has no <name>/],
    [vocCat([1, 1, '', 2]), /object 1 has no <bndbox> with a number/],
  ])('refuses a broken file: %#', (files, message) => expectRefusal(read(files), message));
});

test.each<[string, Files, string]>([
  ['labels/b.txt', asYolo(ROW), 'images/b.png'],
  ['Annotations/b.xml', asVoc(voc()), 'JPEGImages/b.png'],
])('a missing %s stops the reading, unless it is said to be background', async (labelFile, labelled, picture) => {
  const files = { ...labelled, [picture]: png };
  await expectRefusal(read(files), new RegExp(`1 of the 2 pictures .*${labelFile} is missing.* data.missingLabels`));
  const expected = [{ objects: [CAT] }, { name: 'b.png', objects: [] }];
  expect((await read(files, '', { missingLabels: 'background' })).records).toMatchObject(expected);
  expect((await read({ ...files, [labelFile]: '' })).records).toMatchObject(expected);
});

test('a split without any label file is no background', async () => {
  const files = { 'images/test/a.png': png, 'labels/val/a.txt': ROW };
  await expectRefusal(read(files, 'images/test', { missingLabels: 'background' }), /No picture has a label file/);
});

describe('a box past the edge', () => {
  test.each([asCoco(coco({}, { bbox: [-1, 10, 104, 30] })), asYolo('0 0.51 0.5 1.04 0.6'), vocCat([0, 11, 103, 40])])(
    'is clipped if it is so by little: %#',
    async (files) => expect(await objectsOf(files)).toEqual([{ name: 'cat', box: [0, 0.2, 1, 0.8] }]),
  );

  test('is clipped if it is so by much only where that is asked for', async () => {
    const files = asCoco(coco({}, { bbox: [60, 10, 90, 30] }));
    await expectRefusal(
      read(files),
      /\(id 9\): .* \(60, 10\) to \(150, 40\), reaches far outside .* \(100 × 50\).* data\.clipBoxes/,
    );
    expect(await objectsOf(files, { clipBoxes: true })).toEqual([{ name: 'cat', box: [0.6, 0.2, 1, 0.8] }]);
  });

  test.each<[Files, RegExp]>([
    [asYolo(`\n0 30 25 40 30`), /a\.txt, line 2: .* seems to be in pixels/],
    [asYolo('0 0.5 0.5 -0.2 0.2'), /line 1: .* negative size/],
    [asYolo('0 1.02 0.5 0.02 0.2'), /lies outside the picture a\.png/],
    [asCoco(coco({}, { bbox: [10, -30, 20, 30] })), /lies outside/],
    [vocCat([50, 11, 11, 40]), /object 1: .* negative size/],
    [vocCat([120, 11, 150, 40], [0, 0]), /lies outside the picture a\.png \(100 × 50\)/],
  ])('is refused if it cannot be right: %#', (files, message) =>
    expectRefusal(read(files, '', { clipBoxes: true }), message),
  );
});

describe('the stated size', () => {
  test('may be that of the picture before it was scaled', async () => {
    const json = coco({}, { bbox: [20, 20, 80, 60], area: 4000 }, { width: 200, height: 100 });
    expect((await read(asCoco(json))).records).toMatchObject([{ size: [100, 50], objects: [{ ...CAT, area: 1000 }] }]);
  });

  test.each([
    [100, 100],
    [50, 100],
  ])('may not be %i × %i for 100 × 50', async (width, height) => {
    await expectRefusal(read(asCoco(coco({}, {}, { width, height }))), /the size \d+ × 100, but .*a\.png is 100 × 50/);
  });

  test.each([5, 6, 7, 8])(
    'shows whether a box was drawn before EXIF orientation %i was applied',
    async (orientation) => {
      const sharp = loadSharp();
      const white = { create: { width: 40, height: 20, channels: 3 as const, background: 'white' } };
      const stored = await sharp(white)
        .extend({ left: 10, top: 5, right: 50, bottom: 25, background: 'black' })
        .withMetadata({ orientation })
        .png()
        .toBuffer();
      const upright = await sharp(stored).autoOrient().toBuffer();
      const { info } = await sharp(upright).trim().toBuffer({ resolveWithObject: true });
      const [left, top] = [-Number(info.trimOffsetLeft), -Number(info.trimOffsetTop)];
      const box = [left / 50, top / 100, (left + 20) / 50, (top + 40) / 100].map((edge) => expect.closeTo(edge));
      for (const json of [
        coco({}, { bbox: [10, 5, 40, 20] }),
        coco({}, { bbox: [left, top, 20, 40] }, { width: 50, height: 100 }),
      ]) {
        expect((await read(asCoco(json, stored))).records).toMatchObject([{ size: [50, 100], objects: [{ box }] }]);
      }
    },
  );
});
