import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { Graph } from '../../../domains/graph/graph.js';
import { featureFeed, structureFeeds } from '../../../domains/graph/preprocess/encoding.js';
import { readGraph } from '../../../domains/graph/read/index.js';
import { npyFile } from '../../support/image-data.js';
import { expectRefusal, folderWith } from '../../support/scratch-files.js';
import { sharedPath, testWithData } from '../../support/shared-data.js';

const NODES = 'id,a,b,label,split\nu,1,0,0,train\nv,0,0.5,1,test\nw,1,1,1,test\n';
const SPLITS = 'id,split\nu,train\n';
const floats = (shape, values) => npyFile('<f4', shape, new Uint8Array(Float32Array.from(values).buffer));
const whole = (shape, values) => npyFile('<i8', shape, new Uint8Array(BigInt64Array.from(values, BigInt).buffer));
const npz = (arrays) => ({
  'g.npz': zipSync(Object.fromEntries(Object.entries(arrays).map(([name, bytes]) => [`${name}.npy`, bytes]))),
});
const PYG = { x: floats([3, 2], [1, 0, 0, 0.5, 1, 1]), y: whole([3], [0, 1, 1]), train_mask: whole([3], [1, 0, 0]) };
const read = (files) => readGraph(folderWith(files), {});

test.each<[string, object]>([
  ['a header', { 'nodes.csv': NODES, 'edges.csv': 'source,target\nu,v\nv,w\n' }],
  ["pandas' index and a weight", { 'nodes.csv': NODES, 'edges.csv': ',a,b,weight\n0,u,v,2\n1,v,w,1\n' }],
  ['comments, both directions and a loop', { 'nodes.csv': NODES, 'edges.txt': '# From To\nw v\nv u\nu v\nu u\n' }],
  [
    "Cora's layout",
    { 'g.content': 'u\t1\t0\t0\nv\t0\t0.5\t1\nw\t1\t1\t1\n', 'g.cites': 'u\tv\nw\tv\n', 'splits.csv': SPLITS },
  ],
  ['an edge index', npz({ ...PYG, edge_index: whole([2, 3], [0, 1, 1, 1, 0, 2]) })],
  ['pairs', npz({ ...PYG, edges: whole([3, 2], [0, 1, 1, 0, 1, 2]) })],
  ['a matrix', npz({ ...PYG, adj: floats([3, 3], [0, 1, 0, 1, 0, 1, 0, 1, 0]) })],
  [
    'sparse arrays',
    npz({
      ...{ attr_shape: whole([2], [3, 2]), attr_indptr: whole([4], [0, 1, 2, 4]) },
      ...{ attr_indices: whole([4], [0, 1, 0, 1]), attr_data: floats([4], [1, 0.5, 1, 1]) },
      ...{ adj_shape: whole([2], [3, 3]), adj_indptr: whole([4], [0, 1, 2, 2]) },
      ...{ adj_indices: whole([2], [1, 2]), adj_data: floats([2], [1, 1]) },
      ...{ labels: PYG.y, idx_train: whole([1], [0]) },
    }),
  ],
])('a path of three nodes is read from %s', async (_, files) => {
  expect((await read(files)).stored).toMatchObject({
    features: { width: 2, starts: [0, 1, 2, 4], columns: [0, 1, 0, 1], values: [1, 0.5, 1, 1] },
    edges: [
      [0, 1],
      [1, 2],
    ],
    known: [[0, 0]],
    testNodes: [1, 2],
  });
});

test.each<[string, object, RegExp]>([
  ['no edges', { 'nodes.csv': NODES }, /name the edges in data.edges/],
  ['edges of other nodes', { 'nodes.csv': NODES, 'edges.csv': 'u,v\n1,2\n' }, /does not exist, the first on line 2/],
  ['a node twice', { 'nodes.csv': `${NODES}u,0,0,1,test\n`, 'edges.csv': 'u,v\n' }, /the node "u" twice/],
  [
    'a word for a feature',
    { 'nodes.csv': `${NODES}x,0,high,1,test\n`, 'edges.csv': 'u,v\n' },
    /line 5: "high" in the column "b"/,
  ],
  ['a cut line', { 'g.content': 'u\t1\t0\t0\nv\t0\n', 'g.cites': 'u\tv\n' }, /line 2: 2 cells/],
  ['nodes counted from 1', npz({ ...PYG, edge_index: whole([2, 1], [2, 3]) }), /the edge 2-3.*from 0/],
  ['no labels', npz({ x: PYG.x }), /no array named y/],
])('a graph with %s is refused', (_, files, message) => expectRefusal(read(files), message));

test('the matrix is normalised with the degrees after an edit', async () => {
  const graph = new Graph((await read({ 'nodes.csv': NODES, 'edges.csv': 'u,v\nv,w\n' })).stored);
  const firstRow = (edit) => [
    ...structureFeeds(graph, edit, { structure: 'adj', form: 'matrix', adjacency: 'symmetric' }).adj.data.slice(0, 3),
  ];
  const close = (values) => values.map((value) => expect.closeTo(value, 4));
  expect(firstRow(null)).toEqual(close([0.5, 0.40825, 0]));
  expect(firstRow({ added: [[0, 2]], removed: [], injected: 0, features: [] })).toEqual(close([1 / 3, 1 / 3, 1 / 3]));
});

for (const [name, ...figures] of [
  ['cora', 2708, 1433, 5278, 0, 7],
  ['citeseer', 3312, 3703, 4536, 17, 6],
]) {
  testWithData(`${name} is read as published`, async () => {
    const { stored, strayEdges } = await readGraph(sharedPath('graph', name), {});
    expect([
      stored.ids.length,
      stored.features.width,
      stored.edges.length,
      strayEdges,
      stored.classNames.length,
    ]).toEqual(figures);
  });
}

test('features are divided by their sum after an edit', async () => {
  const graph = new Graph((await read({ 'nodes.csv': NODES, 'edges.csv': 'u,v\nv,w\n' })).stored);
  const edit = {
    added: [],
    removed: [],
    injected: 2,
    features: [
      [0, 1, 1],
      [3, 1, 0.5],
    ],
  };
  const { data } = featureFeed(graph, edit, { features: 'x', normaliseFeatures: true }).x;
  expect([...data]).toEqual([0.5, 0.5, 0, 1, 0.5, 0.5, 0, 1, 0, 0]);
});

test('a sparse adjacency is not held to the limit of dense features', async () => {
  const nodes = 20_000;
  const zeros = Array(nodes).fill(0);
  const adjacency = {
    adj_shape: whole([2], [nodes, nodes]),
    adj_indptr: whole([nodes + 1], [0, ...zeros.map(() => 1)]),
  };
  const files = npz({
    x: floats([nodes, 1], zeros),
    y: whole([nodes], zeros),
    ...adjacency,
    adj_indices: whole([1], [7]),
    adj_data: floats([1], [1]),
  });
  expect((await read(files)).stored.edges).toEqual([[0, 7]]);
});
