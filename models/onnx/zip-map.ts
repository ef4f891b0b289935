import protobuf from 'protobufjs';
import { fieldsOf, type WireField, writeField } from './wire.js';

const { root } = protobuf.parse(`syntax = "proto3";
  message Node { repeated string input = 1; repeated string output = 2; string op = 4; }
  message Value { string name = 1; Type type = 2; }
  message Type { TensorType tensor = 1; }
  message Opset { string domain = 1; int64 version = 2; }
  message TensorType { int32 element = 1; }`);
const [NODE, VALUE, OPSET] = ['Node', 'Value', 'Opset'].map((name) => root.lookupType(name));

/** Field numbers of onnx.proto. */
const FIELD = { graph: 7, opset: 8, node: 1, output: 12, valueInfo: 13 };
const FLOAT = 1;

function rewrittenGraph(graph: Uint8Array): Uint8Array {
  const fields = fieldsOf(graph);
  const zipped = new Set<string>();
  const withIdentity = ({ content, whole }: WireField): Uint8Array => {
    const { input, output, op } = NODE.decode(content) as unknown as { input: string[]; output: string[]; op: string };
    if (op !== 'ZipMap') return whole;
    zipped.add(output[0]);
    return writeField(FIELD.node, NODE.encode({ input, output, op: 'Identity' }).finish());
  };
  const asTensor = ({ id, content, whole }: WireField): Uint8Array => {
    const { name } = VALUE.decode(content) as unknown as { name: string };
    return zipped.has(name)
      ? writeField(id, VALUE.encode({ name, type: { tensor: { element: FLOAT } } }).finish())
      : whole;
  };
  const nodes = fields.filter(({ id }) => id === FIELD.node).map(withIdentity);
  const others = fields
    .filter(({ id }) => id !== FIELD.node)
    .map((field) => (field.id === FIELD.output || field.id === FIELD.valueInfo ? asTensor(field) : field.whole));
  return Buffer.concat([...nodes, ...others]);
}

/** ONNX Runtime for Node cannot return a list of maps, so each ZipMap passes its tensor on under the same name. */
export function withoutZipMaps(model: Uint8Array): Uint8Array {
  const fields = fieldsOf(model);
  const rewritten = fields.map(({ id, content, whole }) =>
    id === FIELD.graph ? writeField(id, rewrittenGraph(content)) : whole,
  );
  // A model of nothing but ai.onnx.ml operators need not import the standard ones, which Identity is among.
  const opsets = fields.filter(({ id }) => id === FIELD.opset).map(({ content }) => OPSET.decode(content));
  const isStandard = (opset: object): boolean => ['', 'ai.onnx'].includes((opset as { domain: string }).domain);
  const standard = opsets.some(isStandard) ? [] : [writeField(FIELD.opset, OPSET.encode({ version: 13 }).finish())];
  return Buffer.concat([...rewritten, ...standard]);
}
