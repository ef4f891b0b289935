import { resolve } from 'node:path';
import type { Image, ImageView } from '../../domains/image/image.js';
import { openImageSource } from '../../domains/image/read/index.js';
import type { SourceOptions } from '../../domains/image/read/source.js';
import { UnreadableSample } from '../../domains/image/read/unreadable.js';
import { collect } from './scratch-files.js';

export const fixture = (name: string): string => resolve(import.meta.dirname, '../fixtures/images', name);

/** The same pixels as `picture` in the fixtures' generate.py. */
export function picture(seed: number, height = 5, width = 6, channels: 1 | 3 = 3): Image {
  const data = Uint8Array.from({ length: height * width * channels }, (_, i) => (i * i * 7 + i * 31 + seed * 53) % 256);
  return { width, height, channels, data };
}

export function viewOf(width: number, height: number, changes: Partial<ImageView> = {}): ImageView {
  return { width, height, channels: 3, resize: [height, width], interpolation: 'bilinear', ...changes };
}

/** Loads every record at once, after the iterator has ended. An unreadable one has a `problem` and no image. */
export async function readAll(path: string, options?: SourceOptions, view = viewOf(6, 5)) {
  const source = await openImageSource(path, options);
  const loading = (await collect(source.records())).map(async ({ position, name, label, load }) => {
    try {
      return { position, name, label, ...(await load(view)), problem: undefined };
    } catch (error) {
      if (!(error instanceof UnreadableSample)) throw error;
      return { position, name, label, image: undefined, contentHash: undefined, problem: error.message };
    }
  });
  return { ...source, records: await Promise.all(loading) };
}

export function idxFile(shape: number[], values: ArrayLike<number>): Buffer {
  const header = Buffer.from([0, 0, 8, shape.length, ...shape.flatMap(() => [0, 0, 0, 0])]);
  for (const [axis, size] of shape.entries()) header.writeUInt32BE(size, 4 + 4 * axis);
  return Buffer.concat([header, Uint8Array.from(values)]);
}

export function npyFile(type: string, shape: number[], values: ArrayBufferView): Buffer {
  const header = `{'descr': '${type}', 'fortran_order': False, 'shape': (${shape.join(', ')},), }\n`;
  const body = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  return Buffer.concat([
    Buffer.from(`\x93NUMPY\x01\0${String.fromCharCode(header.length)}\0${header}`, 'latin1'),
    body,
  ]);
}

/** One record for each list of label bytes; record `n` shows `picture(n, 32, 32)`. */
export function cifarFile(labels: number[][]): Buffer {
  const planes = (seed: number) => [0, 1, 2].map((c) => picture(seed, 32, 32).data.filter((_, i) => i % 3 === c));
  return Buffer.concat(labels.flatMap((bytes, seed) => [Uint8Array.from(bytes), ...planes(seed)]));
}
