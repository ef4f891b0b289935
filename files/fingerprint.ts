import { resolve } from 'node:path';
import { hashOf } from '../core/util/hash.js';
import { statPath } from './bytes.js';

/** Changes when one of the files does, without reading any. */
export async function fingerprintFiles(paths: string[]): Promise<string> {
  const stats = await Promise.all(paths.map(statPath));
  return hashOf(stats.map(({ size, mtimeMs }, i) => [resolve(paths[i]), size, mtimeMs]));
}
