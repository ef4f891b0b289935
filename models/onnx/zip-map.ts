import { DATA_TYPE, encodeModel, type ModelProto, type NodeProto } from './proto.js';

/** Of `AttributeProto.AttributeType`. */
const INT_ATTRIBUTE = 2;

/** Takes the second of two columns, and fits no other number of them. */
const SECOND_COLUMN = {
  name: 'aeb_second_column',
  dims: [2, 1],
  dataType: DATA_TYPE.float,
  rawData: new Uint8Array(Float32Array.of(0, 1).buffer),
};

/** scikit-learn's MultiOutputClassifier gives a list with the probabilities of no and yes for each label. */
function joinedPairs({ input, output }: NodeProto): object[] {
  const yeses = input.map((_, label) => `${output[0]}_yes_${label}`);
  return [
    ...input.map((pair, label) => ({ opType: 'MatMul', input: [pair, SECOND_COLUMN.name], output: [yeses[label]] })),
    { opType: 'Concat', input: yeses, output, attribute: [{ name: 'axis', type: INT_ATTRIBUTE, i: 1 }] },
  ];
}

/**
 * ONNX Runtime for Node cannot return a list, so each ZipMap passes its tensor on under the same name, and a list of
 * probabilities becomes one tensor with a column for each label.
 */
export function withoutZipMaps(model: ModelProto): Uint8Array {
  const { graph, opsetImport } = model;
  const zipMaps = graph.node.filter(({ opType }) => opType === 'ZipMap');
  const lists = graph.node.filter(
    ({ opType, output }) => opType === 'SequenceConstruct' && output[0] === 'probabilities',
  );
  for (const node of zipMaps) Object.assign(node, { opType: 'Identity', domain: '', attribute: [] });
  if (lists.length > 0) {
    Object.assign(graph, {
      node: graph.node.flatMap((node) => (lists.includes(node) ? joinedPairs(node) : node)),
      initializer: [...graph.initializer, SECOND_COLUMN],
    });
  }
  for (const value of [...graph.output, ...graph.valueInfo]) {
    if ([...zipMaps, ...lists].some(({ output }) => output[0] === value.name))
      value.type = { tensorType: { elemType: DATA_TYPE.float } };
  }
  // A model of nothing but ai.onnx.ml operators need not import the standard ones, which Identity is among.
  if (!opsetImport.some(({ domain }) => ['', 'ai.onnx'].includes(domain)))
    opsetImport.push({ domain: '', version: 13 });
  return encodeModel(model);
}
