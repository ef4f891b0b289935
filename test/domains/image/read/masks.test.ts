import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { range } from '../../../../core/util/arrays.js';
import { encodePng } from '../../../../domains/image/read/codec.js';
import { openImages } from '../../../../domains/image/read/index.js';
import { maskReader } from '../../../../domains/image/read/masks/index.js';
import { loadConfig } from '../../../../engine/config-file.js';
import { unpackMask } from '../../../../tasks/segmentation/mask.js';
import type { Files } from '../../../engine/support.js';
import { picture, viewOf } from '../../../support/image-data.js';
import { expectRefusal, folderWith } from '../../../support/scratch-files.js';
import { pngOf } from '../../../tasks/segmentation/support.js';

const PHOTO = await encodePng(picture(1, 1, 3));

async function dataWith(settings: object = {}) {
  const config = { task: 'segmentation', models: 'model.onnx', data: { test: '.', ...settings } };
  return (await loadConfig({ config })).data;
}

/** Each picture's name with its three pixels' classes, `-` for an ignored one. */
async function readIn(folder: string, path = '.', settings: object = {}, role?: 'train'): Promise<string[]> {
  const read: string[] = [];
  const source = await maskReader.open(join(folder, path), await dataWith(settings), role);
  for await (const { name, groups = {}, load } of source.records()) {
    const loaded = await load(viewOf(8, 8));
    const annotation = 'label' in loaded && JSON.parse(loaded.label as string);
    const pixels = annotation ? [...unpackMask(annotation).classes].map((place) => annotation.names[place] ?? '-') : [];
    read.push('unreadable' in loaded ? loaded.unreadable : [name, ...pixels, ...Object.values(groups)].join(' '));
  }
  return read;
}

const read = (files: Files, path?: string, settings?: object) => readIn(folderWith(files), path, settings);
const maskOf = (...values: number[]): Buffer => pngOf([values]);
const withMask = (mask: Buffer, more: Files = {}): Files => ({ 'images/a.png': PHOTO, 'masks/a.png': mask, ...more });
const VOC_PALETTE = range(256).flatMap((index) => [(index * 128) % 251, index === 255 ? 224 : 0, index >> 1]);

describe("a mask's pixels", () => {
  const colours = [
    [0, 0, 0],
    [128, 64, 128],
    [9, 9, 9],
  ];
  const inColour = pngOf([[9, 9, 9, 128, 64, 128, 0, 0, 0]], { type: 2 });

  test.each<[string, Buffer, object, string]>([
    ['grey', maskOf(0, 3, 255), {}, '0 3 -'],
    ['grey, with another value to ignore', maskOf(0, 3, 255), { ignore: 0 }, '- 3 255'],
    ['16 bits', pngOf([[1, 700, 65535]], { bits: 16 }), { ignore: [65535] }, '1 700 -'],
    ['4 bits', pngOf([[0, 2, 15]], { bits: 4 }), {}, '0 2 15'],
    ['a palette', pngOf([[0, 15, 255]], { type: 3, chunks: { PLTE: VOC_PALETTE, tRNS: [0] } }), {}, '0 15 -'],
    ['a palette of 2 bits', pngOf([[2, 0, 1]], { type: 3, bits: 2, chunks: { PLTE: colours.flat() } }), {}, '2 0 1'],
    ['black and white', maskOf(0, 255, 0), {}, 'background foreground background'],
    ['1 bit', pngOf([[1, 0, 0]], { bits: 1 }), {}, 'foreground background background'],
    [
      'white on nothing',
      pngOf([[0, 0, 0, 0, ...range(8).fill(255)]], { type: 6 }),
      {},
      'background foreground foreground',
    ],
    ['black, and white to ignore', maskOf(0, 255, 0), { ignore: 255 }, '0 - 0'],
    ['colour', inColour, { colours }, '2 1 0'],
  ])('in %s', async (_, mask, settings, classes) => {
    expect(await read(withMask(mask), '.', settings)).toEqual([`a.png ${classes}`]);
  });

  test('with soft edges are cut at mid-grey', async () => {
    const files = withMask(maskOf(3, 251, 120), { 'images/b.png': PHOTO, 'masks/b.png': maskOf(254, 249, 140) });
    expect((await read({ ...files, 'classes.txt': 'polyp\n' }))[0]).toBe('a.png background polyp background');
  });

  test('in colours or values that nothing names are refused', async () => {
    await expectRefusal(read(withMask(inColour)), /a\.png is in colour.*data\.colours.*\[128, 64, 128\]/);
    await expectRefusal(
      read(withMask(inColour), '.', { colours: colours.slice(0, 2) }),
      /a\.png has the colour \[9, 9, 9\]/,
    );
    await expectRefusal(read(withMask(maskOf(0, 1, 3), { 'classes.txt': 'sky\nroad\ncar' })), /a\.png has the value 3/);
  });
});

describe('a mask is found', () => {
  const [own, other] = [maskOf(0, 1, 2), maskOf(2, 2, 1)];
  const cityscapes = {
    'leftImg8bit/val/ulm/a_leftImg8bit.png': PHOTO,
    'leftImg8bit/train/bonn/b_leftImg8bit.png': PHOTO,
    'gtFine/val/ulm/a_gtFine_color.png': other,
    'gtFine/val/ulm/a_gtFine_labelIds.png': other,
    'gtFine/val/ulm/a_gtFine_labelTrainIds.png': own,
    'gtFine/train/bonn/b_gtFine_labelIds.png': other,
  };
  const voc = {
    'JPEGImages/a.png': PHOTO,
    'JPEGImages/unlisted.png': PHOTO,
    'SegmentationClass/a.png': own,
    'SegmentationObject/a.png': other,
    'ImageSets/Segmentation/val.txt': 'a\r\n',
  };

  test.each<[string, Files, string, string]>([
    ['beside the named pictures', { 'images/A.JPG': PHOTO, 'Labels/a_mask.png': own }, 'images', 'A.JPG'],
    [
      'in its split',
      { 'img_dir/val/a.png': PHOTO, 'ann_dir/val/a.png': own, 'ann_dir/train/a.png': other },
      '.',
      'a.png',
    ],
    [
      'below its split',
      { 'val/images/a.png': PHOTO, 'val/masks/a.png': own, 'train/images/b.png': PHOTO },
      '.',
      'a.png',
    ],
    [
      'in a folder named after its split',
      { 'val/a.png': PHOTO, 'valannot/a.png': own, 'testannot/a.png': other },
      'val',
      'a.png',
    ],
    ['among the pictures', { 'p1/a.png': PHOTO, 'p1/a_mask.png': own }, '.', 'p1/a.png'],
    ['beside a folder of any name', { 'Original/a.png': PHOTO, 'Ground Truth/a.png': own }, '.', 'Original/a.png'],
    ['under another prefix', { 'images/image_7.png': PHOTO, 'masks/mask_7.png': own }, '.', 'image_7.png'],
    ['as Cityscapes has it', cityscapes, '.', 'ulm/a_leftImg8bit.png'],
    ['as VOC has it', voc, '.', 'a.png'],
    ["by VOC's list", voc, 'ImageSets/Segmentation/val.txt', 'a.png'],
    [
      'by a manifest',
      { 'x/a.png': PHOTO, 'y/b.png': own, 'list.csv': 'Image;Mask Path\nx\\a.png;y\\b.png\n' },
      'list.csv',
      'x/a.png',
    ],
  ])('%s', async (_, files, path, name) => {
    expect(await read(files, path)).toEqual([`${name} 0 1 2`]);
  });

  test('for training in the split for that, and where data.masks says', async () => {
    expect(await readIn(folderWith(cityscapes), '.', {}, 'train')).toEqual(['bonn/b_leftImg8bit.png 2 2 1']);
    const folder = folderWith(withMask(other, { 'second opinion/a.png': own }));
    expect(await readIn(folder, 'images', { masks: join(folder, 'second opinion') })).toEqual(['a.png 0 1 2']);
  });

  test("with a manifest's groups and the names of classes.txt", async () => {
    const files = withMask(own, {
      'pairs.csv': 'image,site,mask\nimages/a.png,Ulm,masks/a.png',
      'classes.txt': 'sky\nroad\ncar',
    });
    expect(await read(files, '.', { groups: ['site'] })).toEqual(['images/a.png sky road car Ulm']);
  });

  test("and not taken from another video's folder", async () => {
    const files = { 'images/v1/0.png': PHOTO, 'images/v2/0.png': PHOTO, 'masks/v1/0.png': own };
    await expectRefusal(read(files), /no mask for 1 of the 2 pictures: v2\/0\.png/);
  });
});

describe('data', () => {
  const files = withMask(maskOf(0, 1, 2), { 'images/b.png': PHOTO });

  test('with a mask that is missing, ambiguous or of another size is refused', async () => {
    await expectRefusal(read(files), /masks has no mask for 1 of the 2 pictures: b\.png\. Restore/);
    await expectRefusal(read({ ...files, 'pairs.csv': 'image,mask\nimages/b.png,masks/b.png' }), /b\.png is missing/);
    await expectRefusal(
      read({ ...files, 'masks/b_gt.png': PHOTO, 'masks/b_mask.png': PHOTO }),
      /several masks for b\.png/,
    );
    await expectRefusal(
      read({ ...files, 'masks/b.png': maskOf(0, 1) }),
      /b\.png is 2x1, and its picture .*b\.png is 3x1/,
    );
    await expectRefusal(read({ 'images/a.png': PHOTO, 'masks/z.png': PHOTO }), /no mask for 1 of the 1.*data\.masks/);
  });

  test('names a mask that is damaged', async () => {
    expect((await read({ ...files, 'masks/b.png': maskOf(0, 1, 2).subarray(0, 40) }))[1]).toMatch(/its mask .*b\.png/);
  });

  test('without masks, or with them set aside, is unlabelled', async () => {
    expect(await read({ 'day/a.png': PHOTO })).toEqual(['day/a.png']);
    expect(await read(files, '.', { labelled: false })).toEqual(['a.png', 'b.png']);
    await expectRefusal(read({ 'a.png': PHOTO, 'a.csv': 'image,label\na.png,cat' }, 'a.csv'), /labels are masks/);
  });

  test('is read again when a mask or the value to ignore changes', async () => {
    const folder = folderWith(withMask(maskOf(0, 1, 2)));
    const prints = [await maskReader.fingerprint(folder, await dataWith())];
    prints.push(await maskReader.fingerprint(folder, await dataWith({ ignore: [] })));
    writeFileSync(join(folder, 'masks/a.png'), pngOf([[0, 1, 900]], { bits: 16 }));
    prints.push(await maskReader.fingerprint(folder, await dataWith()));
    expect(new Set(prints).size).toBe(3);
  });

  test('tells the reader of classes its task, though a class may be called "mask"', async () => {
    const open = async (own: Files, path = '.') => openImages(join(folderWith(own), path), await dataWith());
    await expect(open(files)).rejects.toMatchObject({ task: 'segmentation' });
    await expect(open({ ...files, 'a.csv': 'image,mask\nimages/a.png,masks/a.png' }, 'a.csv')).rejects.toMatchObject({
      task: 'segmentation',
    });
    expect((await open({ 'mask/1.png': PHOTO, 'no_mask/1.png': PHOTO })).labels).toEqual(['mask', 'no_mask']);
  });
});
