// Data sets of any size, made from the sample images. Each image is another cut of one of them.

import { writeFileSync } from 'node:fs';
import { appendFile, copyFile, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import sharp from 'sharp';
import { argmax } from '../../core/samples/scores.js';
import { chunks, range } from '../../core/util/arrays.js';
import { encodePng } from '../../domains/image/read/codec.js';
import { interleave } from '../../domains/image/read/records.js';
import { CIFAR_TEST } from '../harness.js';
import { PHOTOS } from './options.js';

const CIFAR_RECORD = 3073;

/** The test images over and over, rolled sideways by a pixel more in each pass, in CIFAR's binary format. */
export async function writeCifarSet(folder: string, images: number): Promise<string> {
  const source = gunzipSync(await readFile(CIFAR_TEST));
  const path = join(folder, `test_${images}.bin`);
  for (let pass = 0, left = images * CIFAR_RECORD; left > 0; pass++, left -= source.length) {
    const rolled = source.map((byte, at) => {
      const pixel = (at % CIFAR_RECORD) - 1;
      return pixel < 0 ? byte : source[at - (pixel % 32) + ((pixel + pass) % 32)];
    });
    await appendFile(path, rolled.subarray(0, left));
  }
  return path;
}

/** 224 px JPEG files in class folders. The class is the strongest colour channel. */
export async function writePhotoSet(folder: string, images: number): Promise<string> {
  const names = (await readdir(PHOTOS, { recursive: true })).filter((name) => name.endsWith('.jpg')).sort();
  const root = join(folder, `photos-${images}`);
  for (const label of range(3)) await mkdir(join(root, String(label)), { recursive: true });
  for (const [photo, cuts] of chunks(range(images), Math.ceil(images / names.length)).entries()) {
    const { data, info } = await sharp(join(PHOTOS, names[photo])).raw().toBuffer({ resolveWithObject: true });
    const totals = new Float64Array(3);
    for (let at = 0; at < data.length; at++) totals[at % 3] += data[at];
    const write = (image: number, cut: number): Promise<unknown> =>
      sharp(data, { raw: info })
        .extract({ left: (cut % 8) * 4, top: Math.floor(cut / 8) * 4, width: 224, height: 224 })
        .jpeg({ optimiseCoding: false })
        .toFile(join(root, String(argmax(totals)), `${image}.jpg`));
    await Promise.all(cuts.map(write));
  }
  return root;
}

/** A 224 px model that names the strongest colour channel. It costs next to nothing, so the data's cost shows. */
export async function writeColourModel(folder: string): Promise<string> {
  const type = protobuf
    .parse(`syntax = "proto2";
      message Model { optional int64 ir = 1; optional Graph graph = 7; optional Opset opset = 8; }
      message Opset { optional int64 version = 2; }
      message Graph { repeated Node nodes = 1; optional string name = 2; optional Value input = 11; optional Value output = 12; }
      message Node { optional string input = 1; optional string output = 2; optional string op = 4; }
      message Value { optional string name = 1; optional Type type = 2; }
      message Type { optional Tensor tensor = 1; }
      message Tensor { optional int32 element = 1; optional Shape shape = 2; }
      message Shape { repeated Dimension dimensions = 1; }
      message Dimension { optional int64 size = 1; }`)
    .root.lookupType('Model');
  const floats = (name: string, sizes: number[]): object => ({
    name,
    type: { tensor: { element: 1, shape: { dimensions: [{}, ...sizes.map((size) => ({ size }))] } } },
  });
  const nodes = [
    { op: 'GlobalAveragePool', input: 'image', output: 'means' },
    { op: 'Flatten', input: 'means', output: 'logits' },
  ];
  const graph = { name: 'colour', nodes, input: floats('image', [3, 224, 224]), output: floats('logits', [3]) };
  const path = join(folder, 'colour.onnx');
  await writeFile(path, type.encode({ ir: 8, opset: { version: 13 }, graph }).finish());
  return path;
}

const CAMERA = { width: 4000, height: 3000 };

/**
 * JPEG files of 12 megapixels with a manifest. Each sample photo is enlarged, given a sensor's noise so that it takes as
 * long to decode as a real one, and saved several times with another byte at its end.
 */
export async function writeCameraSet(folder: string, images: number): Promise<string> {
  const names = (await readdir(PHOTOS, { recursive: true })).filter((name) => name.endsWith('.jpg')).sort();
  const raw = { ...CAMERA, channels: 3 } as const;
  const noise = await sharp({
    create: { ...raw, background: 'grey', noise: { type: 'gaussian', mean: 128, sigma: 8 } },
  })
    .raw()
    .toBuffer();
  const fileOf = (image: number): string => `IMG_${String(image).padStart(5, '0')}.jpg`;
  await mkdir(join(folder, 'camera'), { recursive: true });
  const write = async (photo: number): Promise<void> => {
    const pixels = await sharp(join(PHOTOS, names[photo])).resize(CAMERA).toColourspace('srgb').raw().toBuffer();
    const noisy = new Uint8ClampedArray(pixels.length);
    for (let at = 0; at < noisy.length; at++) noisy[at] = pixels[at] + noise[at] - 128;
    const jpeg = await sharp(noisy, { raw }).jpeg({ quality: 90, optimiseCoding: false }).toBuffer();
    for (let image = photo; image < images; image += names.length)
      await writeFile(join(folder, 'camera', fileOf(image)), [jpeg, Buffer.from(String(image))]);
  };
  for (const some of chunks(range(names.length), 4)) await Promise.all(some.map(write));
  await copyFile(join(PHOTOS, 'labels.txt'), join(folder, 'camera', 'labels.txt'));
  const rows = range(images).map((image) => `${fileOf(image)},${dirname(names[image % names.length])}\n`);
  await writeFile(join(folder, 'camera', 'metadata.csv'), ['file_name,label\n', ...rows]);
  return join(folder, 'camera');
}

/** 32 px PNG files in class folders: the test images over and over. */
export async function writeSmallFiles(folder: string, images: number): Promise<string> {
  const source = gunzipSync(await readFile(CIFAR_TEST));
  const [root, distinct] = [join(folder, 'small'), source.length / CIFAR_RECORD];
  for (const label of range(10)) await mkdir(join(root, String(label)), { recursive: true });
  for (const first of range(distinct)) {
    const record = source.subarray(first * CIFAR_RECORD, (first + 1) * CIFAR_RECORD);
    const png = await encodePng({ data: interleave(record.subarray(1), 3), width: 32, height: 32, channels: 3 });
    for (let image = first; image < images; image += distinct)
      writeFileSync(join(root, String(record[0]), `${image}.png`), png);
  }
  return root;
}
