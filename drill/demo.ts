import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { packagePath } from '../system/package.js';

export const demoPath = (name: string): string => packagePath('examples', 'fashion-mnist', name);

/** Writes the first samples of one of the demo's splits into a folder, and returns the path of their images. */
export function writeDemoSamples(folder: string, split: 'test' | 'train', count: number): string {
  const cut = (name: string, header: number, bytesEach: number): string => {
    const bytes = gunzipSync(readFileSync(demoPath(`${name}.gz`))).subarray(0, header + count * bytesEach);
    bytes.writeUInt32BE(count, 4);
    writeFileSync(join(folder, name), bytes);
    return join(folder, name);
  };
  mkdirSync(folder, { recursive: true });
  cut(`${split}-labels-idx1-ubyte`, 8, 1);
  return cut(`${split}-images-idx3-ubyte`, 16, 28 * 28);
}
