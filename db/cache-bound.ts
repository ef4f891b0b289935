import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from '../core/util/arrays.js';

/** A file that was just fetched or written has not reached its reader, or the bucket, yet. */
const SPARED_MS = 10_000;
/** A model's folder may be read long after it was made, by a trainer, a Python function or the user. */
const MODEL_SPARED_MS = 24 * 3600_000;
/** The folder is looked through each time that one process has added this share of the bound. */
const SWEEP_SHARE = 0.02;

interface Cached {
  path: string;
  bytes: number;
  usedAt: number;
  sparedMs: number;
}

/** Other processes may remove any of them meanwhile. */
async function filesUnder(folder: string): Promise<Cached[]> {
  const files: Cached[] = [];
  for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
    const path = join(folder, name);
    const file = await stat(path).catch(() => null);
    if (file?.isFile())
      files.push({ path, bytes: file.size, usedAt: Math.max(file.atimeMs, file.mtimeMs), sparedMs: SPARED_MS });
  }
  return files;
}

async function modelsUnder(folder: string): Promise<Cached[]> {
  const models: Cached[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    const path = join(folder, name);
    const files = await filesUnder(path);
    const usedAt = (await stat(path).catch(() => null))?.mtimeMs ?? Date.now();
    models.push({ path, bytes: sum(files.map(({ bytes }) => bytes)), usedAt, sparedMs: MODEL_SPARED_MS });
  }
  return models;
}

/** Keeps a machine's copies of a bucket's artifacts within a size, by removing those that were used longest ago. */
export class CacheBound {
  private unswept = Infinity;

  constructor(
    private readonly folder: string,
    private readonly bytes: number,
  ) {}

  async afterAdding(bytes: number): Promise<void> {
    this.unswept += bytes;
    if (this.unswept < SWEEP_SHARE * this.bytes) return;
    this.unswept = 0;
    const cached = [
      ...(await filesUnder(join(this.folder, 'blobs'))),
      ...(await filesUnder(join(this.folder, 'parts'))),
      ...(await modelsUnder(join(this.folder, 'models'))),
    ];
    let excess = sum(cached.map((each) => each.bytes)) - this.bytes;
    for (const each of cached.sort((a, b) => a.usedAt - b.usedAt)) {
      if (excess <= 0) return;
      if (Date.now() - each.usedAt < each.sparedMs) continue;
      await rm(each.path, { recursive: true, force: true });
      excess -= each.bytes;
    }
  }
}
