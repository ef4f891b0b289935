import { range } from '../../core/util/arrays.js';
import { LoadCache } from '../../system/cache.js';
import type { Resources } from '../domain.js';
import type { Edge, Edit, GraphView } from './view.js';

/** Node `i` has `values[k]` in the column `columns[k]`, for `k` from `starts[i]` up to `starts[i + 1]`. */
export interface SparseRows {
  width: number;
  starts: number[];
  columns: number[];
  values: number[];
}

/** All that an attack may know. The labels of the test nodes are not in it. */
export interface StoredGraph {
  ids: string[];
  features: SparseRows;
  /** Undirected, each once with the lower node first, without loops. */
  edges: Edge[];
  classNames: string[];
  /** The training nodes, each with its place in `classNames`. */
  known: [node: number, label: number][];
  testNodes: number[];
}

export const ordered = (a: number, b: number): Edge => (a < b ? [a, b] : [b, a]);
/** Far more than the nodes that a graph may have. */
const KEY_BASE = 2 ** 24;
export const edgeKey = (a: number, b: number): number => Math.min(a, b) * KEY_BASE + Math.max(a, b);

export function neighbourLists(nodes: number, edges: Edge[]): number[][] {
  const lists = range(nodes).map((): number[] => []);
  for (const [a, b] of edges) {
    lists[a].push(b);
    lists[b].push(a);
  }
  return lists;
}

export class Graph {
  readonly size: number;
  readonly neighbours: number[][];
  /** Each feature's least and greatest value. */
  readonly low: Float64Array;
  readonly high: Float64Array;
  /** The most features that one node has other than 0. */
  readonly mostActive: number;
  private readonly keys: Set<number>;

  constructor(readonly stored: StoredGraph) {
    const { width, starts, columns, values } = stored.features;
    this.size = stored.ids.length;
    this.neighbours = neighbourLists(this.size, stored.edges);
    this.keys = new Set(stored.edges.map(([a, b]) => edgeKey(a, b)));
    this.mostActive = range(this.size).reduce((most, node) => Math.max(most, starts[node + 1] - starts[node]), 0);
    const filled = new Uint32Array(width);
    for (const column of columns) filled[column]++;
    this.low = Float64Array.from(filled, (count) => (count < this.size ? 0 : Number.POSITIVE_INFINITY));
    this.high = this.low.map((value) => 0 - value);
    for (const [k, column] of columns.entries()) {
      this.low[column] = Math.min(this.low[column], values[k]);
      this.high[column] = Math.max(this.high[column], values[k]);
    }
  }

  hasEdge(a: number, b: number): boolean {
    return this.keys.has(edgeKey(a, b));
  }

  /** The features that are not 0. */
  featuresOf(node: number): Map<number, number> {
    const { starts, columns, values } = this.stored.features;
    return new Map(range(starts[node + 1] - starts[node], starts[node]).map((k) => [columns[k], values[k]]));
  }

  edgesAfter(edit: Edit | null): Edge[] {
    if (!edit) return this.stored.edges;
    const removed = new Set(edit.removed.map(([a, b]) => edgeKey(a, b)));
    return [...this.stored.edges.filter(([a, b]) => !removed.has(edgeKey(a, b))), ...edit.added];
  }

  /** The nodes that are neither searched on nor held out. */
  get otherNodes(): number[] {
    const tested = new Set(this.stored.testNodes);
    return range(this.size).filter((node) => !tested.has(node));
  }
}

const recent = new LoadCache<Graph>(2);

export function loadGraph(view: GraphView, resources: Resources): Promise<Graph> {
  return recent.get(
    view.graph,
    async () => new Graph(JSON.parse(new TextDecoder().decode(await resources.bytes(view.graph)))),
  );
}
