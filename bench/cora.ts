import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readGraph } from '../domains/graph/read/index.js';
import { writeTrainingFiles } from '../examples/graph/training.js';
import { runPython } from '../examples/table/scikit.js';
import { packagePath } from '../system/package.js';
import { providePython } from '../system/programs/python.js';
import { dataFolder, outPath } from './harness.js';

export const CORA = join(dataFolder, 'graph/cora');
export const KINDS = ['gcn', 'gat'];

const fileOf = (name: string, seed: number): string => join(outPath(`cora-${seed}`), name);
export const splitsOf = (seed: number): string => fileOf('splits.csv', seed);

/** Trains a model of each kind on the split that the seed draws. */
export async function provideCoraModels(seed: number): Promise<void> {
  if (KINDS.every((kind) => existsSync(fileOf(`${kind}.onnx`, seed)))) return;
  const folder = fileOf('', seed);
  await writeTrainingFiles(await readGraph(CORA, {}), folder, seed);
  const [python, script] = [await providePython(console.error), packagePath('examples', 'graph', 'fit_gnn.py')];
  await Promise.all(KINDS.map((kind) => runPython(python, [script, join(folder, 'graph.json'), folder, kind])));
}

export function coraConfig(kind: string, seed: number): Record<string, unknown> {
  const models = [{ path: fileOf(`${kind}.onnx`, seed), normaliseFeatures: true }];
  return { domain: 'graph', seed, models, data: { test: CORA, train: CORA, splits: splitsOf(seed) } };
}
