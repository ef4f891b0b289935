import { readdirSync, readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import type { ImageView } from '../../../../domains/image/image.js';
import { fitToView, withChannels } from '../../../../domains/image/preprocess/fit.js';
import { decodeImage, encodePng, hashPixels } from '../../../../domains/image/read/codec.js';
import { UnreadableSample } from '../../../../domains/image/read/unreadable.js';
import { fixture, picture, viewOf } from '../../../support/image-data.js';
import { sharedPath, testWithData } from '../../../support/shared-data.js';

const pillow: { resized: Record<ImageView['interpolation'], Record<string, string>>; grey: string } = JSON.parse(
  readFileSync(fixture('pillow.json'), 'utf8'),
);
const decodeShared = (name: string) => decodeImage(readFileSync(sharedPath('image-formats', name)));
const differences = (a: Uint8Array, b: Uint8Array) => Array.from(a, (value, index) => Math.abs(value - b[index]));
const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;
const sharpOf = ({ data, width, height, channels } = picture(1)) => sharp(data, { raw: { width, height, channels } });

test.each(['nearest', 'bilinear', 'bicubic', 'lanczos'] as const)(
  '%s resizing, up and down, gives the levels that Pillow gives',
  (interpolation) => {
    for (const [size, hex] of Object.entries(pillow.resized[interpolation])) {
      const [width, height] = size.split('x').map(Number);
      const { data } = fitToView(picture(1, 17, 23), viewOf(width, height, { interpolation }));
      expect(Buffer.from(data).toString('hex'), size).toBe(hex);
    }
  },
);

test("colour becomes Pillow's grey", async () => {
  const { data } = fitToView(picture(1), viewOf(6, 5, { channels: 1 }));
  expect(Buffer.from(data).toString('hex')).toBe(pillow.grey);
});

test('the shorter side is scaled and the centre is kept', async () => {
  const whole = fitToView(picture(1, 17, 23), viewOf(10, 8));
  const centre = await sharpOf(whole).extract({ left: 2, top: 1, width: 6, height: 6 }).raw().toBuffer();
  expect(fitToView(picture(1, 17, 23), viewOf(6, 6, { resize: 8 })).data).toEqual(new Uint8Array(centre));
});

test('a crop larger than the resized picture is padded with black', async () => {
  const dot = { width: 1, height: 1, channels: 1 as const, data: Uint8Array.of(9) };
  const { data } = fitToView(dot, viewOf(3, 3, { resize: 1, channels: 1 }));
  expect([...data]).toEqual([0, 0, 0, 0, 9, 0, 0, 0, 0]);
});

test("a picture of the input's size is not resized or cropped", async () => {
  expect(fitToView(picture(1), viewOf(6, 5, { resize: 9 }))).toEqual(picture(1));
});

test('PNG is lossless, and grey stays grey', async () => {
  const grey = picture(1, 5, 6, 1);
  expect(await decodeImage(await encodePng(picture(1)))).toEqual(picture(1));
  expect((await sharp(await encodePng(grey)).metadata()).channels).toBe(1);
  expect(hashPixels(await decodeImage(await encodePng(grey)))).toBe(hashPixels(grey));
});

test('the hash tells apart sizes and single values', () => {
  const changed = picture(1);
  changed.data[89] ^= 1;
  expect(new Set([picture(1), picture(1, 6, 5), changed].map(hashPixels)).size).toBe(3);
});

test('WebP, TIFF and CMYK files give the pixels that were saved', async () => {
  expect(await decodeImage(await sharpOf().webp({ lossless: true }).toBuffer())).toEqual(picture(1));
  expect(await decodeImage(await sharpOf().tiff({ compression: 'lzw' }).toBuffer())).toEqual(picture(1));
  expect(await decodeImage(readFileSync(fixture('cmyk.tiff')))).toEqual(picture(2));
});

test.each(Object.entries<{ file: string; pixels: string }>(JSON.parse(readFileSync(fixture('formats.json'), 'utf8'))))(
  '%s gives the pixels that Pillow reads, and is unreadable once cut',
  async (_, { file, pixels }) => {
    const bytes = Buffer.from(file, 'hex');
    expect(Buffer.from(withChannels(await decodeImage(bytes), 3).data).toString('hex')).toBe(pixels);
    for (const end of [2, 9, -5]) await expect(decodeImage(bytes.subarray(0, end))).rejects.toThrow(UnreadableSample);
  },
);

test('a BMP with a long header and no colour masks is not black', async () => {
  const file = Buffer.alloc(14 + 124 + 4);
  file.write('BM');
  for (const [at, value] of [
    [10, 138],
    [14, 124],
    [18, 1],
    [22, 1],
    [26, 1 + (32 << 16)],
    [138, 0x010203],
  ])
    file.writeUInt32LE(value, at);
  expect([...(await decodeImage(file)).data]).toEqual([1, 2, 3]);
});

test.each([
  ['P1 2 1\n01', [255, 0]],
  ['P2\r\n# a scanner\r\n2 1\r\n15\r\n0 # dark\r\n5\r\n', [0, 85]],
  ['P3 1 1 255 1 2 3', [1, 2, 3]],
])('the text picture %j is read', async (text, levels) => {
  expect([...(await decodeImage(Buffer.from(text))).data]).toEqual(levels);
});

test('transparent pixels are laid over white', async () => {
  const rgba = Uint8Array.of(10, 20, 30, 0, 0, 0, 0, 51, 10, 20, 30, 255);
  const png = await sharp(rgba, { raw: { width: 3, height: 1, channels: 4 } })
    .png()
    .toBuffer();
  expect([...(await decodeImage(png)).data]).toEqual([255, 255, 255, 204, 204, 204, 10, 20, 30]);
});

test('a picture is turned upright by its EXIF tag', async () => {
  const sideways = await sharpOf().rotate(270).withMetadata({ orientation: 6 }).png().toBuffer();
  expect(await decodeImage(sideways)).toEqual(picture(1));
});

test('a cut, empty, foreign or oversized file is unreadable, with the reason', async () => {
  const jpeg = await sharpOf(picture(1, 64, 64))
    .jpeg()
    .toBuffer();
  const huge = await encodePng(picture(1));
  huge.writeUInt32BE(20_000, 16);
  huge.writeUInt32BE(20_000, 20);
  huge.writeUInt32BE(crc32(huge.subarray(12, 29)), 29);
  const cases: [Buffer, RegExp][] = [
    [jpeg.subarray(0, jpeg.length / 2), /premature end/],
    [Buffer.alloc(0), /empty/],
    [Buffer.from('<html>404</html>'), /not a JPEG/],
    [Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>'), /svg is not read/],
    [huge, /20000 × 20000 is past the limit/],
  ];
  for (const [bytes, reason] of cases) {
    await expect(decodeImage(bytes)).rejects.toThrow(UnreadableSample);
    await expect(decodeImage(bytes)).rejects.toThrow(reason);
  }
});

testWithData('every PngSuite image decodes, and interlacing changes nothing', async () => {
  const names = readdirSync(sharedPath('image-formats/pngsuite')).filter((name) => name.endsWith('.png'));
  expect(names).toHaveLength(21);
  for (const name of names) {
    const image = await decodeShared(`pngsuite/${name}`);
    expect(withChannels(image, 3).data.length, name).toBe(Number(/^s(\d\d)/.exec(name)?.[1] ?? 32) ** 2 * 3);
    if (name.startsWith('basi')) expect(image).toEqual(await decodeShared(`pngsuite/${name.replace('basi', 'basn')}`));
  }
});

testWithData('the eight EXIF orientations show one upright scene', async () => {
  const upright = fitToView(await decodeShared('exif/Landscape_1.jpg'), viewOf(90, 60));
  for (let tag = 2; tag <= 8; tag++) {
    const image = await decodeShared(`exif/Landscape_${tag}.jpg`);
    expect([image.width, image.height]).toEqual([1800, 1200]);
    expect(mean(differences(upright.data, fitToView(image, viewOf(90, 60)).data))).toBeLessThan(4);
  }
});

testWithData('a CMYK JPEG has the colours that Pillow gives it', async () => {
  const { data } = await decodeShared('pil_sample_cmyk.jpg');
  expect(Math.max(...differences(Uint8Array.of(255, 13, 25), data))).toBeLessThanOrEqual(2);
});
