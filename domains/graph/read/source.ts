import type { DataConfig } from '../../../core/config/schema.js';
import { UserError } from '../../../core/util/errors.js';
import { sha256 } from '../../../core/util/hash.js';
import type { Role, Source } from '../../domain.js';
import { neighbourLists, type StoredGraph } from '../graph.js';
import type { GraphView } from '../view.js';
import { DEGREE, readGraph, readOptionsOf } from './index.js';

/** GRB's bands: the third of the test nodes with the fewest edges is the easiest to attack. Equal degrees stay together. */
export function degreeBands({ ids, edges, testNodes }: StoredGraph): string[] {
  const degrees = neighbourLists(ids.length, edges).map(({ length }) => length);
  const sorted = testNodes.map((node) => degrees[node]).sort((a, b) => a - b);
  const [easy, medium] = [1, 2].map((third) => sorted[Math.floor((third * (sorted.length - 1)) / 3)]);
  return degrees.map((degree) => (degree <= easy ? 'easy' : degree <= medium ? 'medium' : 'hard'));
}

/** By id and not by features, which many nodes may share. */
export const nodeHash = (id: string): string => sha256(`node ${id}`);

export async function openGraph(path: string, data: DataConfig, role: Role = 'test'): Promise<Source<GraphView>> {
  const { stored, hash, labels, groups } = await readGraph(path, readOptionsOf(data), data.groups);
  const nodes = role === 'test' ? stored.testNodes : stored.known.map(([node]) => node);
  if (nodes.length === 0) {
    throw new UserError(
      `${path} marks no node as a training node. Give the nodes a column "split", or name a file in data.splits.`,
    );
  }
  return {
    labels: stored.classNames,
    async *records() {
      const columns: Record<string, string[]> = { ...groups, [DEGREE]: degreeBands(stored) };
      for (const [position, node] of nodes.entries()) {
        const id = stored.ids[node];
        const own = data.groups.map((name) => [name, columns[name][node]]);
        yield {
          position,
          name: id,
          label: labels[node],
          groups: own.length > 0 ? Object.fromEntries(own) : undefined,
          async load(view) {
            if (view.graph !== hash) {
              throw new UserError(
                `${path} is another graph than the run's own. Name that one: a run and its collection have one.`,
              );
            }
            return { bytes: Buffer.from(JSON.stringify({ node, id, edit: null })), contentHash: nodeHash(id) };
          },
        };
      }
    },
  };
}
