import { z } from 'zod';
import type { Field, Shown, Span } from '../../core/samples/shown.js';
import type { SampleRecord } from '../domain.js';
import { surrogateOf } from './change/surrogate.js';
import type { Graph } from './graph.js';
import { type Edge, type Edit, editSchema, type GraphView, type NodeSample } from './view.js';

const NEIGHBOURS_SHOWN = 6;

function listed(plain: string[], marked: string[]): Span[] {
  const kept = plain.slice(0, NEIGHBOURS_SHOWN);
  const items: Span[] = [
    ...marked.map((text) => ({ text, changed: true })),
    ...kept.map((text) => ({ text })),
    ...(plain.length > kept.length ? [{ text: `${plain.length - kept.length} more` }] : []),
  ];
  return items.length > 0 ? items.flatMap((item, i) => (i > 0 ? [{ text: ', ' }, item] : [item])) : [{ text: 'none' }];
}

/** A node with its neighbours and its changed features, and how much changed one step further out. */
export function showNode(graph: Graph, { node, id, edit }: NodeSample): [Shown, Shown] {
  const { ids, classNames, known } = graph.stored;
  const { added = [], removed = [], features = [] } = edit ?? {};
  const otherEnds = (edges: Edge[]): number[] => edges.flatMap(([a, b]) => (a === node ? [b] : b === node ? [a] : []));
  const [gained, lost] = [otherEnds(added), otherEnds(removed)];
  const kept = graph.neighbours[node].filter((other) => !lost.includes(other));
  const keptIds = kept.map((other) => ids[other]);
  const withGuess = (other: number): string => {
    if (other >= graph.size) return `injected node ${other - graph.size + 1}`;
    return known.length > 0 ? `${ids[other]} (seems ${classNames[surrogateOf(graph).guesses[other]]})` : ids[other];
  };
  const own = features.filter(([at]) => at === node);
  const before = graph.featuresOf(node);
  const changesAt = (nodes: Set<number>): number =>
    [...added, ...removed].filter((edge) => !edge.includes(node) && edge.some((end) => nodes.has(end))).length +
    features.filter(([at]) => at !== node && nodes.has(at)).length;
  const atNeighbours = changesAt(new Set(kept));
  // A node can flip with no change at it or its neighbours, and then the cause lies one step further.
  const isRemote = gained.length + lost.length + own.length + atNeighbours === 0;
  const nearby = isRemote ? changesAt(new Set(kept.flatMap((other) => graph.neighbours[other]))) : atNeighbours;
  const side = (changed: number[], values: string[], further: number): Shown => {
    const fields: (Field | false)[] = [
      { name: 'node', spans: [{ text: id }] },
      { name: 'neighbours', spans: listed(keptIds, changed.map(withGuess)) },
      own.length > 0 && { name: 'features', spans: listed([], values) },
      nearby > 0 && {
        name: isRemote ? 'changes two steps away' : 'changes at neighbours',
        spans: [{ text: String(further), changed: further > 0 }],
      },
    ];
    return { fields: fields.filter((field) => field !== false) };
  };
  const spelt = (feature: number, value: number): string => `#${feature} = ${Number(value.toPrecision(4))}`;
  const oldValues = own.map(([, feature]) => spelt(feature, before.get(feature) ?? 0));
  const newValues = own.map(([, feature, value]) => spelt(feature, value));
  return [side(lost, oldValues, 0), side(gained, newValues, nearby)];
}

/** Nodes that share an edit in the file share it here too, and so one pass through the model. */
const checkedEdits = new WeakMap<object, Edit | null>();

function editIn(shared: object, { nodes, width }: GraphView): Edit | null {
  if (!checkedEdits.has(shared)) {
    const { data: edit } = editSchema.safeParse(shared);
    const isNode = (node: number): boolean => node < nodes + (edit?.injected ?? 0);
    const fits = edit?.added.flat().every(isNode) && edit.features.every(([node, at]) => isNode(node) && at < width);
    checkedEdits.set(shared, edit && fits ? edit : null);
  }
  return checkedEdits.get(shared) ?? null;
}

export function fromRecord(
  { columns, shared }: SampleRecord,
  view: GraphView,
): { sample: NodeSample } | { unreadable: string } {
  const node = z.number().int().min(0).lt(view.nodes).safeParse(columns.node);
  if (!node.success) return { unreadable: '"node" is no node of the graph' };
  const edit = shared ? editIn(shared, view) : null;
  if (shared && !edit) return { unreadable: 'its changes do not fit the graph' };
  return { sample: { node: node.data, id: String(columns.node_id), edit } };
}
