import { z } from 'zod';
import type { Feeds } from '../../../core/samples/target.js';
import { range, sum } from '../../../core/util/arrays.js';
import { count } from '../../../core/util/format.js';
import type { Graph } from '../graph.js';
import { ADJACENCIES, type Adjacency } from '../options.js';
import type { Edit, GraphView } from '../view.js';

export const encodingSchema = z.object({
  /** The names of the model's inputs. */
  features: z.string(),
  structure: z.string(),
  weights: z.string().optional(),
  /** `index` is [2, edges], `pairs` [edges, 2] and `matrix` [nodes, nodes]. */
  form: z.enum(['index', 'pairs', 'matrix']),
  adjacency: z.enum(ADJACENCIES),
  normaliseFeatures: z.boolean(),
});

export type GraphEncoding = z.output<typeof encodingSchema>;

export function featureFeed(graph: Graph, edit: Edit | null, encoding: GraphEncoding): Feeds {
  const { width, starts, columns, values } = graph.stored.features;
  const size = graph.size + (edit?.injected ?? 0);
  const data = new Float32Array(size * width);
  for (let node = 0; node < graph.size; node++) {
    for (let k = starts[node]; k < starts[node + 1]; k++) data[node * width + columns[k]] = values[k];
  }
  for (const [node, feature, value] of edit?.features ?? []) data[node * width + feature] = value;
  const edited = new Set(edit?.features.map(([node]) => node));
  for (let node = 0; encoding.normaliseFeatures && node < size; node++) {
    const filled = edited.has(node) ? range(width) : columns.slice(starts[node] ?? 0, starts[node + 1] ?? 0);
    const total = sum(filled.map((column) => Math.abs(data[node * width + column]))) || 1;
    for (const column of filled) data[node * width + column] /= total;
  }
  return { [encoding.features]: { data, shape: [size, width] } };
}

/** Both directions of every edge. Degrees are those after the edit. */
export function structureFeeds(graph: Graph, edit: Edit | null, encoding: GraphEncoding): Feeds {
  const { form, adjacency } = encoding;
  const size = graph.size + (edit?.injected ?? 0);
  const edges = graph.edgesAfter(edit);
  const loops = adjacency === 'plain' ? [] : range(size);
  const [firsts, seconds] = [0, 1].map((end) => edges.map((edge) => edge[end]));
  const [from, to] = [firsts.concat(seconds, loops), seconds.concat(firsts, loops)];
  const degrees = new Uint32Array(size);
  for (const node of to) degrees[node]++;
  const weights = Float32Array.from(to, (node, i) => {
    if (adjacency === 'symmetric') return 1 / Math.sqrt(degrees[node] * degrees[from[i]]);
    return adjacency === 'rows' ? 1 / degrees[node] : 1;
  });
  if (form === 'matrix') {
    const data = new Float32Array(size * size);
    for (const [i, weight] of weights.entries()) data[to[i] * size + from[i]] = weight;
    return { [encoding.structure]: { data, shape: [size, size] } };
  }
  const ends = form === 'index' ? from.concat(to) : from.flatMap((node, i) => [node, to[i]]);
  const shape = form === 'index' ? [2, from.length] : [from.length, 2];
  return {
    [encoding.structure]: { data: BigInt64Array.from(ends, BigInt), shape },
    ...(encoding.weights && { [encoding.weights]: { data: weights, shape: [weights.length] } }),
  };
}

const ADJACENCY_WORDS: Record<Adjacency, string> = {
  plain: 'without self-loops',
  loops: 'with self-loops',
  symmetric: 'with self-loops, normalised symmetrically',
  rows: 'with self-loops, normalised by rows',
};

export function describeInput(
  { nodes, edges, width, strayEdges, allowance }: GraphView,
  encoding: GraphEncoding,
): string {
  const stray = strayEdges > 0 ? ` (${count(strayEdges)} to unknown nodes left out)` : '';
  return (
    `${count(nodes)} nodes with ${count(width)} features${encoding.normaliseFeatures ? ' over their sum' : ''}; ` +
    `${count(edges)} undirected edges${stray} as ${encoding.form === 'matrix' ? 'a matrix' : 'an edge index'} ` +
    `${ADJACENCY_WORDS[encoding.adjacency]}; a recipe may change ${count(allowance.edges)} edges, or ` +
    `${count(allowance.features)} feature values, or inject ${count(allowance.nodes)} nodes of ${allowance.edgesPerNode} edges`
  );
}
