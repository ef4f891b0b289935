// Data sets of any size, made from the sample images. Each image is another cut of one of them.
import { appendFile, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import sharp from 'sharp';
import { argmax } from '../../core/samples/scores.js';
import { chunks, range } from '../../core/util/arrays.js';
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
