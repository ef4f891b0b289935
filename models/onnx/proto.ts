// onnx-ml.proto is that of ONNX 1.22, unchanged. The interfaces state the fields of it that aeb uses.
import protobuf from 'protobufjs';
import { packagePath } from '../../system/package.js';

interface Entry {
  key: string;
  value: string;
}

export interface TensorProto {
  name: string;
  dataType: number;
  int32Data: number[];
  int64Data: protobuf.Long[];
  stringData: Uint8Array[];
  rawData: Uint8Array;
  externalData: Entry[];
}

export interface AttributeProto {
  name: string;
  s: Uint8Array;
  t: TensorProto | null;
  g: GraphProto | null;
  ints: protobuf.Long[];
  strings: Uint8Array[];
}

export interface NodeProto {
  input: string[];
  output: string[];
  opType: string;
  domain: string;
  attribute: AttributeProto[];
}

interface ValueInfoProto {
  name: string;
  type: object;
}

export interface GraphProto {
  node: NodeProto[];
  initializer: TensorProto[];
  output: ValueInfoProto[];
  valueInfo: ValueInfoProto[];
}

export interface ModelProto {
  graph: GraphProto;
  opsetImport: { domain: string; version: protobuf.Long | number }[];
  metadataProps: Entry[];
}

/** Of `TensorProto.DataType`. */
export const DATA_TYPE = { float: 1, int32: 6, int64: 7 };

/** Lists of weights. Left out of the schema, they stay views of the file's bytes and never become JavaScript arrays. */
const UNDECODED = ['TensorProto.floatData', 'TensorProto.doubleData', 'AttributeProto.floats'];

let schema: protobuf.Type | undefined;

function loadSchema(): protobuf.Type {
  const root = protobuf.loadSync(packagePath('models', 'onnx', 'onnx-ml.proto'));
  for (const field of UNDECODED.flatMap((name) => root.lookup(`onnx.${name}`) ?? [])) field.parent?.remove(field);
  return root.lookupType('onnx.ModelProto');
}

/** Null for what is no ONNX model, or is cut short. Unknown fields are kept, so `encodeModel` loses nothing. */
export function decodeModel(bytes: Uint8Array): ModelProto | null {
  schema ??= loadSchema();
  const reader = Object.assign(protobuf.Reader.create(bytes), { discardUnknown: false });
  try {
    const model: protobuf.Message & Partial<ModelProto> = schema.decode(reader);
    return model.graph ? (model as ModelProto) : null;
  } catch {
    return null;
  }
}

export function encodeModel(model: ModelProto): Uint8Array {
  schema ??= loadSchema();
  return schema.encode(model).finish();
}

export function metadataOf({ metadataProps }: ModelProto): Record<string, string> {
  return Object.fromEntries(metadataProps.map(({ key, value }) => [key, value]));
}
