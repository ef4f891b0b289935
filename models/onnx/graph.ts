import protobuf from 'protobufjs';

/** The few fields of onnx.proto that lead to external weight files, to class names and to what makes an output. */
const MODEL = protobuf
  .parse(`syntax = "proto3";
    message Model { Graph graph = 7; }
    message Graph { repeated Node node = 1; repeated Tensor initializer = 5; }
    message Node { repeated string input = 1; repeated string output = 2; string op = 4; repeated Attribute attribute = 5; }
    message Attribute { string name = 1; Tensor tensor = 5; Graph graph = 6; repeated int64 ints = 8; repeated bytes texts = 9; }
    message Tensor {
      int32 type = 2; repeated int32 ints = 5; repeated bytes texts = 6; repeated int64 longs = 7;
      string name = 8; bytes raw = 9; repeated Entry external = 13;
    }
    message Entry { string key = 1; string value = 2; }`)
  .root.lookupType('Model');

interface Named {
  name: string;
  ints: unknown[];
  texts: Uint8Array[];
}

interface Tensor extends Named {
  type: number;
  longs: unknown[];
  raw: Uint8Array;
  external: { key: string; value: string }[];
}

interface Node {
  input: string[];
  output: string[];
  op: string;
  attribute: (Named & { tensor: Tensor | null; graph: Graph | null })[];
}

export interface Graph {
  node: Node[];
  initializer: Tensor[];
}

/** Element types of onnx.proto. */
const [INT32, INT64] = [6, 7];
/** These hand their first input on, in another shape or type. */
const RESHAPING = /^(Identity|Cast|Reshape|Flatten|Squeeze|Unsqueeze|Transpose|ZipMap|(De)?[qQ]uantizeLinear)$/;
const PICKING = /^(Slice|Gather|ArrayFeatureExtractor)$/;
/** These give the number of a class: a place, or 0 and 1. */
const DECIDING = /^(ArgMax|ArgMin|(Greater|Less)(OrEqual)?)$/;

export function graphOf(bytes: Uint8Array): Graph | null {
  try {
    return (MODEL.decode(bytes) as unknown as { graph: Graph | null }).graph;
  } catch {
    return null;
  }
}

/** With those of nodes and of nested graphs. */
export function tensorsOf(graph: Graph): Tensor[] {
  const nested = graph.node
    .flatMap(({ attribute }) => attribute)
    .flatMap(({ tensor, graph }) => [...(tensor ? [tensor] : []), ...(graph ? tensorsOf(graph) : [])]);
  return [...graph.initializer, ...nested];
}

function listOf({ ints, texts }: Named): string[] {
  return [...ints.map(String), ...texts.map((text) => Buffer.from(text).toString())];
}

/** The whole numbers or texts of a tensor. */
function elementsOf(tensor: Tensor): string[] {
  const { buffer } = Uint8Array.from(tensor.raw);
  const isWhole = buffer.byteLength % (tensor.type === INT64 ? 8 : 4) === 0;
  const Numbers = tensor.type === INT64 ? BigInt64Array : tensor.type === INT32 ? Int32Array : null;
  const raw: ArrayLike<number | bigint> = Numbers && isWhole ? new Numbers(buffer) : [];
  return [...listOf(tensor), ...tensor.longs.map(String), ...Array.from(raw, String)];
}

function classLabelsOf(nodes: Node[]): string[][] {
  return nodes.flatMap(({ attribute }) => attribute.filter(({ name }) => name.startsWith('classlabels_')).map(listOf));
}

/** The node that computes a value, behind any that only pass it on. */
function makerOf(graph: Graph, value: string, passing: RegExp[] = [RESHAPING]): Node | undefined {
  // Nodes come in the order in which they run, so one walk from the end suffices.
  let wanted = value;
  for (const node of graph.node.toReversed()) {
    if (!node.output.includes(wanted)) continue;
    if (!passing.some((ops) => ops.test(node.op))) return node;
    [wanted] = node.input;
  }
  return undefined;
}

/** The last operator that computes anything for an output, such as `Softmax`. Empty where an input is handed on. */
export function lastOperatorOf(graph: Graph, output: string): string {
  return makerOf(graph, output, [RESHAPING, PICKING])?.op ?? '';
}

/**
 * What an output with a class for each sample holds: the classes' labels in the order of the scores, or their places.
 * Null where the graph does not show it.
 */
export function labelValuesOf(graph: Graph, output: string): string[] | 'places' | null {
  const maker = makerOf(graph, output);
  if (!maker) return null;
  if (DECIDING.test(maker.op)) return 'places';
  const table = PICKING.test(maker.op) && graph.initializer.find(({ name }) => name === maker.input[0]);
  return [...(table ? [elementsOf(table)] : []), ...classLabelsOf([maker])].find(({ length }) => length > 1) ?? null;
}

/** skl2onnx and onnxmltools keep a classifier's labels in its ZipMap, a tensor of their own, or its last classifier node. */
export function classNamesOf({ node, initializer }: Graph): string[] | undefined {
  const names = [
    ...classLabelsOf(node.filter(({ op }) => op === 'ZipMap')),
    ...initializer.filter(({ name }) => name === 'classes').map(elementsOf),
    ...classLabelsOf(node).reverse(),
  ].find(({ length }) => length > 1);
  return names?.some((name, place) => name !== String(place)) ? names : undefined;
}

/** Dynamic quantisation takes its scale from a whole batch, so a sample's scores depend on the others. */
export function mixesSamples({ node }: Graph): boolean {
  return node.some(({ op }) => op.startsWith('DynamicQuantize') || op === 'QAttention');
}
