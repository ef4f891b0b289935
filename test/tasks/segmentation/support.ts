import { crc32, deflateSync } from 'node:zlib';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { encodePng } from '../../../domains/image/read/codec.js';
import type { Mask } from '../../../tasks/segmentation/mask.js';
import type { Files } from '../../engine/support.js';
import { node, onnxFile, value, weight } from '../../support/onnx-models.js';

export function maskWith(width: number, height: number, classAt: (x: number, y: number) => number): Mask {
  const classes = Uint8Array.from(range(width * height), (at) => classAt(at % width, Math.floor(at / width)));
  return { width, height, classes };
}

function chunk(type: string, data: Uint8Array): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

interface PngForm {
  bits?: number;
  /** 0 is grey, 2 RGB, 3 a palette and 6 RGBA. */
  type?: 0 | 2 | 3 | 6;
  chunks?: Record<string, number[]>;
}

/** A PNG with exactly these samples, in a form that an image library may not write. */
export function pngOf(rows: number[][], { bits = 8, type = 0, chunks = {} }: PngForm = {}): Buffer {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, bits, type, 0, 0, 0]);
  header.writeUInt32BE(rows[0].length / { 0: 1, 2: 3, 3: 1, 6: 4 }[type]);
  header.writeUInt32BE(rows.length, 4);
  const lines = rows.flatMap((row) => {
    const digits = row.map((sample) => sample.toString(2).padStart(bits, '0')).join('');
    return [0, ...(digits.match(/.{1,8}/g) ?? []).map((byte) => Number.parseInt(byte.padEnd(8, '0'), 2))];
  });
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', header),
    ...Object.entries(chunks).map(([name, bytes]) => chunk(name, Uint8Array.from(bytes))),
    chunk('IDAT', deflateSync(Uint8Array.from(lines))),
    chunk('IEND', new Uint8Array()),
  ]);
}

/** Of the classes. They are so alike that a wrong normalisation confuses them. */
const COLOURS = [
  [100, 100, 100],
  [130, 100, 90],
  [95, 125, 120],
];
const SIDE = 16;

/** `images/` and `masks/` of 32 × 24 pixels, each with a block of every class but the background. */
export async function blockPictures(
  classes = 3,
  written = (label: number): number => label,
  count = 40,
): Promise<Files> {
  const files: Files = {};
  for (const n of range(count)) {
    const random = new Random('blocks', n);
    const [left, top] = [2 + 2 * random.int(2), 3 + 3 * random.int(3)];
    const mask = maskWith(32, 24, (x, y) => {
      const label = x >= left && y >= top && y < top + 12 ? 1 + Math.floor((x - left) / 12) : 0;
      return label < classes ? label : 0;
    });
    const data = Uint8Array.from(
      [...mask.classes].flatMap((label) => COLOURS[label].map((level) => level + random.int(9) - 4)),
    );
    files[`images/${n}.png`] = await encodePng({ width: 32, height: 24, channels: 3, data });
    files[`masks/${n}.png`] = await encodePng({ width: 32, height: 24, channels: 1, data: mask.classes.map(written) });
  }
  return files;
}

export interface Head {
  /** They turn `scores` into the outputs. */
  nodes?: object[];
  outputs?: object[];
  /** One logit, of class 1 against class 0. */
  isBinary?: boolean;
}

/** Gives each pixel the class of the nearest colour, if it is fed levels from -1 to 1. */
export function colourSegmenter({
  nodes = [node('Identity', ['scores'], 'out')],
  outputs,
  isBinary,
}: Head = {}): Uint8Array {
  const centres = COLOURS.map((colour) => colour.map((level) => level / 127.5 - 1));
  const all = centres.map((centre) => [...centre, -centre.reduce((total, level) => total + level * level, 0) / 2]);
  const rows = (isBinary ? [all[1].map((each, i) => each - all[0][i])] : all).map((row) =>
    row.map((each) => 100 * each),
  );
  return onnxFile({
    inputs: [value('image', 'float32', [1, 3, SIDE, SIDE])],
    weights: [
      weight('kernel', [rows.length, 3, 1, 1], Float32Array.from(rows.flatMap((row) => row.slice(0, 3)))),
      weight('biases', [rows.length], Float32Array.from(rows.map((row) => row[3]))),
    ],
    nodes: [node('Conv', ['image', 'kernel', 'biases'], 'scores'), ...nodes],
    outputs: outputs ?? [value('out', 'float32', [1, rows.length, SIDE, SIDE])],
  });
}
