import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import type { GraphData } from '../../domains/graph/read/index.js';

const PER_CLASS = 20;
const VALIDATION = { most: 500, share: 0.25 };
const TEST = { most: 1000, share: 0.6 };

/**
 * Draws a split of the usual sizes (20 nodes a class, 500 and 1,000; fewer in a small graph), and writes `splits.csv`
 * for the run and `graph.json` for fit_gnn.py.
 */
export async function writeTrainingFiles({ stored, labels }: GraphData, folder: string, seed: number): Promise<void> {
  const { ids, features, edges, classNames } = stored;
  const nodes = new Random('split', seed).shuffled(range(ids.length).filter((node) => labels[node]));
  const train = classNames.flatMap((name) => {
    const members = nodes.filter((node) => labels[node] === name);
    return members.slice(0, Math.min(PER_CLASS, Math.ceil(members.length / 4)));
  });
  const rest = nodes.filter((node) => !train.includes(node));
  const [val, test] = [VALIDATION, TEST]
    .map(({ most, share }) => Math.min(most, Math.floor(share * rest.length)))
    .map((size) => rest.splice(0, size));
  const rows = Object.entries({ train, val, test }).flatMap(([name, members]) =>
    members.map((node) => [ids[node], name]),
  );
  const seen = new Set([...train, ...val]);
  const classes = labels.map((label, node) => (seen.has(node) ? classNames.indexOf(label) : -1));
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'splits.csv'), stringify([['id', 'split'], ...rows]));
  await writeFile(join(folder, 'graph.json'), JSON.stringify({ features, edges, labels: classes, train, val }));
}
