import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hashOf } from '../../core/util/hash.js';
import { readGraph } from '../../domains/graph/read/index.js';
import type { PrepareExample } from '../example.js';
import { citationFiles } from './citations.js';
import { writeTrainingFiles } from './training.js';

const PAPERS = 1200;

async function writeCitations(folder: string): Promise<string> {
  await mkdir(folder, { recursive: true });
  for (const [name, text] of Object.entries(citationFiles(PAPERS))) await writeFile(join(folder, name), text);
  return folder;
}

/** Trains a GCN and a GAT, attacks both, and hardens the GCN. */
export const prepare: PrepareExample = async ({ folder, data, log, python }) => {
  const path = data ?? (await writeCitations(join(folder, 'citations')));
  const graph = await readGraph(path, {});
  const own = join(folder, hashOf([graph.hash, graph.labels]).slice(0, 12));
  const kinds = ['gcn', 'gat'];
  const files = kinds.map((kind) => join(own, `${kind}.onnx`));
  if (!files.every(existsSync)) {
    log('Training a GCN and a GAT...');
    await writeTrainingFiles(graph, own, 0);
    await python('examples/graph/fit_gnn.py', [join(own, 'graph.json'), own, ...kinds]);
  }
  return {
    config: {
      name: data ? 'graph' : 'citations',
      domain: 'graph',
      models: files.map((file) => ({ path: file, normaliseFeatures: true, labels: graph.stored.classNames })),
      data: { test: path, train: path, splits: join(own, 'splits.csv') },
      search: { generations: 5, finalists: 6, control: true },
      harden: { rounds: 1 },
    },
  };
};
