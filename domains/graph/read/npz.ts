import { LIMITS } from '../../../core/config/limits.js';
import { argmax } from '../../../core/samples/scores.js';
import { range } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import {
  describeShape,
  isNumeric,
  numbersOf,
  readRows,
  rowLength,
  type StoredArray,
  textOf,
} from '../../../files/arrays/array.js';
import { listNpz } from '../../../files/arrays/npy.js';
import { cleanLabel } from '../../../files/labels.js';
import { quoteSome } from '../../../files/wording.js';
import type { SparseRows } from '../graph.js';
import type { Edge } from '../view.js';
import { addRow, checkLimit, checkShape, emptyRows, type Nodes } from './raw-graph.js';

/** The arrays of one file, each under the first of its usual names that the file has. */
class Arrays {
  constructor(
    readonly path: string,
    private readonly members: Awaited<ReturnType<typeof listNpz>>,
  ) {}

  async find(...names: string[]): Promise<StoredArray | undefined> {
    return this.members.get(names.find((name) => this.members.has(name)) ?? '')?.();
  }

  async need(...names: string[]): Promise<StoredArray> {
    const array = await this.find(...names);
    if (array) return array;
    throw new UserError(
      `${this.path} has no array named ${names.join(' or ')}; it has ${quoteSome([...this.members.keys()])}. ` +
        'Save x, edge_index and y, or the attr_, adj_ and labels arrays of a sparse graph.',
    );
  }
}

async function* numberRows(array: StoredArray): AsyncGenerator<ArrayLike<number>> {
  if (!isNumeric(array.type)) throw new UserError(`${array.name} holds text. Save it as numbers.`);
  for await (const row of readRows(array)) yield numbersOf(row, array.type);
}

/** All the values, in C order. */
async function numbers(array: StoredArray): Promise<number[]> {
  const length = array.shape[0] * rowLength(array);
  checkLimit(array.name, 'values', length, LIMITS.graphListValues);
  const isInOrder = !array.fortranOrder || array.shape.length === 1;
  const values: number[][] = [];
  const whole = { ...array, shape: [1, length], fortranOrder: false };
  for await (const row of numberRows(isInOrder ? whole : array)) values.push(Array.from(row));
  return values.flat();
}

/** A matrix in SciPy's compressed rows, which may hold zeros. */
async function sparse(arrays: Arrays, stem: string): Promise<SparseRows> {
  const part = async (name: string): Promise<number[]> =>
    numbers(await arrays.need(`${stem}_${name}`, `${stem}_matrix.${name}`));
  const [[, width], starts, columns, values] = await Promise.all(['shape', 'indptr', 'indices', 'data'].map(part));
  checkLimit(arrays.path, 'nodes', starts.length - 1, LIMITS.nodes);
  const isRising = starts.every((start, row) => Number.isInteger(start) && start >= (starts[row - 1] ?? 0));
  if (Number.isInteger(width) && isRising && [columns, values].every(({ length }) => length === starts.at(-1))) {
    return { width, starts, columns, values };
  }
  throw new UserError(`${arrays.path}: the ${stem}_ arrays are no sparse matrix. Save them from a SciPy csr_matrix.`);
}

async function featuresOf(arrays: Arrays): Promise<SparseRows> {
  if (await arrays.find('attr_indptr', 'attr_matrix.indptr')) {
    const { width, starts, columns, values } = await sparse(arrays, 'attr');
    const rows = emptyRows(width);
    for (const node of range(starts.length - 1)) {
      const [from, to] = [starts[node], starts[node + 1]];
      addRow(arrays.path, rows, values.slice(from, to), columns.slice(from, to));
    }
    return rows;
  }
  const array = await arrays.need('x', 'features', 'node_features', 'node_feat', 'attr_matrix');
  checkShape(arrays.path, array.shape[0], rowLength(array));
  const rows = emptyRows(rowLength(array));
  for await (const row of numberRows(array)) addRow(arrays.path, rows, row);
  return rows;
}

async function pairsOf(arrays: Arrays): Promise<Edge[]> {
  if (await arrays.find('adj_indptr', 'adj_matrix.indptr')) {
    const { starts, columns, values } = await sparse(arrays, 'adj');
    checkLimit(arrays.path, 'edges', columns.length, 2 * LIMITS.edges);
    return range(starts.length - 1).flatMap((node) =>
      range(starts[node + 1] - starts[node], starts[node]).flatMap((k): Edge[] =>
        values[k] ? [[node, columns[k]]] : [],
      ),
    );
  }
  const matrix = await arrays.find('adj', 'adjacency');
  if (matrix) {
    checkLimit(matrix.name, 'nodes', Math.max(matrix.shape[0], rowLength(matrix)), LIMITS.nodes);
    const pairs: Edge[] = [];
    let node = -1;
    for await (const row of numberRows(matrix)) {
      node++;
      for (let other = 0; other < row.length; other++) if (row[other] !== 0) pairs.push([node, other]);
      checkLimit(arrays.path, 'edges', pairs.length, 2 * LIMITS.edges);
    }
    return pairs;
  }
  const array = await arrays.need('edge_index', 'edges');
  if (array.shape.length !== 2 || !array.shape.includes(2)) {
    throw new UserError(`${describeShape(array)}. Save the edges as (2, edges) or (edges, 2).`);
  }
  checkLimit(arrays.path, 'edges', (array.shape[0] * array.shape[1]) / 2, 2 * LIMITS.edges);
  const ends = await numbers(array);
  const edges = ends.length / 2;
  return range(edges).map((i) => (array.shape[0] === 2 ? [ends[i], ends[edges + i]] : [ends[2 * i], ends[2 * i + 1]]));
}

async function labelsOf(arrays: Arrays): Promise<string[]> {
  const array = await arrays.need('y', 'labels', 'node_labels', 'node_label');
  checkShape(array.name, array.shape[0], rowLength(array));
  const labels: string[] = [];
  if (!isNumeric(array.type)) for await (const row of readRows(array)) labels.push(cleanLabel(textOf(row, array.type)));
  else {
    for await (const row of numberRows(array)) {
      const label = row.length === 1 ? row[0] : row[argmax(row)] > 0 ? argmax(row) : -1;
      labels.push(label >= 0 ? String(label) : '');
    }
  }
  return labels;
}

async function splitsOf(arrays: Arrays, nodes: number): Promise<string[] | undefined> {
  let splits: string[] | undefined;
  for (const name of ['val', 'test', 'train']) {
    const mask = await arrays.find(`${name}_mask`);
    const list = mask ?? (await arrays.find(`idx_${name}`, `${name}_idx`, `${name}_index`));
    if (!list) continue;
    const values = await numbers(list);
    const members = mask ? range(values.length).filter((node) => values[node]) : values;
    if (
      (mask && values.length !== nodes) ||
      members.some((node) => !(Number.isInteger(node) && node >= 0 && node < nodes))
    ) {
      throw new UserError(`${describeShape(list)}, and does not fit ${nodes} nodes. Save one split of this graph.`);
    }
    splits ??= range(nodes).map(() => '');
    for (const node of members) splits[node] = name;
  }
  return splits;
}

/** A graph as PyTorch Geometric names its arrays, or as the sparse files of gnn-benchmark and Nettack do. */
export async function readNpzGraph(path: string): Promise<{ nodes: Nodes; pairs: Edge[] }> {
  const arrays = new Arrays(path, await listNpz(path));
  const [features, labels, pairs] = [await featuresOf(arrays), await labelsOf(arrays), await pairsOf(arrays)];
  const size = features.starts.length - 1;
  if (labels.length !== size) {
    throw new UserError(
      `${path} has features for ${size} nodes and labels for ${labels.length}. Save one of each a node.`,
    );
  }
  const stray = pairs.find((pair) => pair.some((node) => !Number.isInteger(node) || node < 0 || node >= size));
  if (stray) {
    throw new UserError(`${path} has the edge ${stray.join('-')}, and the nodes 0 to ${size - 1}. Number them from 0.`);
  }
  return { nodes: { ids: range(size).map(String), labels, features, splits: await splitsOf(arrays, size) }, pairs };
}
