import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { ArtifactStore } from '../db/artifacts.js';
import { createEngine, type Engine } from './engine.js';

/** An engine whose store is gone afterwards, also when the process exits half-way. */
export async function withTemporaryEngine<T>(
  operatorModule: string | undefined,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'aeb-scratch-'));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  const module = operatorModule || process.env.AEB_OPERATORS;
  const engine = createEngine(new ArtifactStore(folder), {
    operatorModule: module ? resolve(module) : undefined,
  });
  try {
    return await work(engine);
  } finally {
    engine.models.close();
    process.off('exit', remove);
    remove();
  }
}
