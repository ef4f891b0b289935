import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { npyFile, picture, readAll, viewOf } from '../../../support/image-data.js';
import { expectRefusal, folderWith } from '../../../support/scratch-files.js';

const GREY = picture(1, 5, 6, 1);
const VIEW = viewOf(6, 5, { channels: 1 });
const times = (gain: number, { data } = GREY): Uint16Array => Uint16Array.from(data, (level) => level * gain);

const saved = (values: Uint16Array, channels: 1 | 2 | 3 = 1) =>
  sharp(values, { raw: { width: 6, height: 5, channels } }).toColourspace(channels < 3 ? 'grey16' : 'rgb16');
const pgm = (values: Uint16Array, white: number): Buffer =>
  Buffer.concat([Buffer.from(`P5 6 5 ${white}\n`), Buffer.from(values.slice().buffer).swap16()]);

test.each<[string, Uint8Array]>([
  ['a.png', await saved(times(16)).png().toBuffer()],
  ['a.tiff', await saved(times(16)).tiff({ compression: 'lzw' }).toBuffer()],
  ['a.pgm', pgm(times(16), 65_535)],
  ['uint16.npy', npyFile('<u2', [1, 5, 6], times(16))],
  ['int32.npy', npyFile('<i4', [1, 5, 6], Int32Array.from(times(16)))],
])(
  '12-bit data in %s stops the reading until its depth is set, and then gives the 8-bit picture',
  async (name, file) => {
    const path = join(folderWith({ [name]: file }), name.endsWith('.npy') ? name : '');
    await expectRefusal(readAll(path), /reach only [34],\d+ of 65,535.*12-bit.*data\.bitDepth to 12/);
    expect((await readAll(path, { bitDepth: 12 }, VIEW)).records).toMatchObject([{ image: GREY }]);
    expect((await readAll(path, { bitDepth: 10 })).records[0].problem).toMatch(/does not fit a data.bitDepth of 10/);
  },
);

test('the depth applies to colour and not to alpha', async () => {
  const withAlpha = Uint16Array.from([...times(16)].flatMap((value) => [value, 65_535]));
  const files = {
    'a.png': await saved(times(16, picture(1)), 3)
      .png()
      .toBuffer(),
    'b.png': await saved(withAlpha, 2).png().toBuffer(),
  };
  const [colour, grey] = (await readAll(folderWith(files), { bitDepth: 12 })).records;
  expect(colour.image).toEqual(picture(1));
  expect(grey.image.data.filter((_, at) => at % 3 === 0)).toEqual(GREY.data);
});

test('a dark picture among full 16-bit ones stays dark', async () => {
  const files = { 'a.pgm': pgm(times(16), 65_535), 'b.png': await saved(times(257)).png().toBuffer() };
  expect((await readAll(folderWith(files), {}, VIEW)).records.map(({ image }) => image.data)).toEqual([
    GREY.data.map((level) => level >> 4),
    GREY.data,
  ]);
});

test('a PGM that states its depth needs no setting', async () => {
  const { records } = await readAll(folderWith({ 'a.pgm': pgm(times(16), 4095) }), {}, VIEW);
  expect(records).toMatchObject([{ image: GREY }]);
});
