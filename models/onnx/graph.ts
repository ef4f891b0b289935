import { DATA_TYPE, type GraphProto, type NodeProto, type TensorProto } from './proto.js';

/** These hand their first input on, in another shape or type. */
const RESHAPING = /^(Identity|Cast|Reshape|Flatten|Squeeze|Unsqueeze|Transpose|ZipMap|(De)?[qQ]uantizeLinear)$/;
const PICKING = /^(Slice|Gather|ArrayFeatureExtractor)$/;
/** These give the number of a class: a place, or 0 and 1. */
const DECIDING = /^(ArgMax|ArgMin|(Greater|Less)(OrEqual)?)$/;

/** With those of nodes and of nested graphs. */
export function tensorsOf(graph: GraphProto): TensorProto[] {
  const nested = graph.node
    .flatMap(({ attribute }) => attribute)
    .flatMap(({ t, g }) => [...(t ? [t] : []), ...(g ? tensorsOf(g) : [])]);
  return [...graph.initializer, ...nested];
}

const textOf = (bytes: Uint8Array): string => Buffer.from(bytes).toString();

/** The whole numbers or texts of a tensor. */
function elementsOf({ dataType, rawData, int32Data, int64Data, stringData }: TensorProto): string[] {
  const { buffer } = Uint8Array.from(rawData);
  const Numbers = { [DATA_TYPE.int32]: Int32Array, [DATA_TYPE.int64]: BigInt64Array }[dataType];
  const raw = Numbers && buffer.byteLength % Numbers.BYTES_PER_ELEMENT === 0 ? new Numbers(buffer) : [];
  return [...int32Data, ...stringData.map(textOf), ...int64Data, ...raw].map(String);
}

/** The texts in its tensors and in its nodes' attributes. */
export function textsOf(graph: GraphProto): string[] {
  const attributes = graph.node.flatMap(({ attribute }) => attribute.flatMap(({ s, strings }) => [s, ...strings]));
  return [...attributes, ...tensorsOf(graph).flatMap(({ stringData }) => stringData)].map(textOf);
}

function classLabelsOf(nodes: NodeProto[]): string[][] {
  return nodes
    .flatMap(({ attribute }) => attribute.filter(({ name }) => name.startsWith('classlabels_')))
    .map(({ ints, strings }) => [...ints.map(String), ...strings.map(textOf)]);
}

/** The node that computes a value, behind any that only pass it on. */
function makerOf(graph: GraphProto, value: string, passing: RegExp[] = [RESHAPING]): NodeProto | undefined {
  // Nodes come in the order in which they run, so one walk from the end suffices.
  let wanted = value;
  for (const node of graph.node.toReversed()) {
    if (!node.output.includes(wanted)) continue;
    if (!passing.some((ops) => ops.test(node.opType))) return node;
    [wanted] = node.input;
  }
  return undefined;
}

/** The last operator that computes anything for an output, such as `Softmax`. Empty where an input is handed on. */
export function lastOperatorOf(graph: GraphProto, output: string): string {
  return makerOf(graph, output, [RESHAPING, PICKING])?.opType ?? '';
}

/**
 * What an output with a class for each sample holds: the classes' labels in the order of the scores, or their places.
 * Null where the graph does not show it.
 */
export function labelValuesOf(graph: GraphProto, output: string): string[] | 'places' | null {
  const maker = makerOf(graph, output);
  if (!maker) return null;
  if (DECIDING.test(maker.opType)) return 'places';
  const table = PICKING.test(maker.opType) && graph.initializer.find(({ name }) => name === maker.input[0]);
  return [...(table ? [elementsOf(table)] : []), ...classLabelsOf([maker])].find(({ length }) => length > 1) ?? null;
}

/** skl2onnx and onnxmltools keep a classifier's labels in its ZipMap, a tensor of their own, or its last classifier node. */
export function classNamesOf({ node, initializer }: GraphProto): string[] | undefined {
  const names = [
    ...classLabelsOf(node.filter(({ opType }) => opType === 'ZipMap')),
    ...initializer.filter(({ name }) => name === 'classes').map(elementsOf),
    ...classLabelsOf(node).reverse(),
  ].find(({ length }) => length > 1);
  return names?.some((name, place) => name !== String(place)) ? names : undefined;
}

/** Dynamic quantisation takes its scale from a whole batch, so a sample's scores depend on the others. */
export function mixesSamples({ node }: GraphProto): boolean {
  return node.some(({ opType }) => opType.startsWith('DynamicQuantize') || opType === 'QAttention');
}
