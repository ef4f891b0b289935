import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { ArtifactStore } from '../db/artifacts.js';
import { Lab } from './lab.js';

/** A lab whose store is gone afterwards, also when the process exits half-way. */
export async function withScratchLab<T>(
  operatorModule: string | undefined,
  work: (lab: Lab) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'aeb-scratch-'));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  const module = operatorModule || process.env.AEB_OPERATORS;
  const lab = new Lab(new ArtifactStore(folder), {
    provider: 'cpu',
    operatorModule: module ? resolve(module) : undefined,
  });
  try {
    return await work(lab);
  } finally {
    lab.close();
    process.off('exit', remove);
    remove();
  }
}
