import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { hashOf } from '../core/util/hash.js';
import { statPath } from './bytes.js';

/** Changes when one of the files does, without reading any. */
export async function fingerprintFiles(paths: string[]): Promise<string> {
  const stats = await Promise.all(paths.map(statPath));
  return hashOf(stats.map(({ size, mtimeMs }, i) => [resolve(paths[i]), size, mtimeMs]));
}

/** The path, size and time of a file, which may be missing. */
export async function stampOfFile(path: string): Promise<unknown[]> {
  const stats = await stat(path).catch(() => undefined);
  return [resolve(path), stats?.size, stats?.mtimeMs];
}
