import protobuf from 'protobufjs';
import { range, sum } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { npyFile } from './image-data.js';

/** The part of onnx.proto that these models use. */
const MODEL = protobuf
  .parse(`syntax = "proto2";
    message Model { optional int64 ir = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
    message Opset { optional string domain = 1; optional int64 version = 2; }
    message Graph {
      repeated Node nodes = 1; optional string name = 2; repeated Tensor weights = 5;
      repeated Value inputs = 11; repeated Value outputs = 12;
    }
    message Node {
      repeated string inputs = 1; repeated string outputs = 2; optional string op = 4;
      repeated Attribute attributes = 5; optional string domain = 7;
    }
    message Attribute { optional string name = 1; optional int64 i = 3; repeated int64 ints = 8; repeated string texts = 9; optional int32 type = 20; }
    message Tensor {
      repeated int64 dims = 1; optional int32 type = 2; optional string name = 8; optional bytes raw = 9;
      repeated Entry external = 13; optional int32 location = 14;
    }
    message Entry { optional string key = 1; optional string value = 2; }
    message Value { optional string name = 1; optional Type type = 2; }
    message Type { optional TensorType tensor = 1; optional SequenceType sequence = 4; optional MapType map = 5; }
    message TensorType { optional int32 element = 1; optional Shape shape = 2; }
    message SequenceType { optional Type element = 1; }
    message MapType { optional int32 key = 1; optional Type value = 2; }
    message Shape { repeated Dimension dimensions = 1; }
    message Dimension { optional int64 size = 1; optional string name = 2; }`)
  .root.lookupType('Model');

export const ELEMENT = {
  float32: 1,
  uint8: 2,
  int8: 3,
  int32: 6,
  int64: 7,
  string: 8,
  float16: 10,
  float64: 11,
} as const;
const ATTRIBUTE = { int: 2, ints: 7, texts: 8 };
type Element = keyof typeof ELEMENT;
type Size = number | string;

export function value(name: string, element: Element, shape: Size[]): object {
  const dimensions = shape.map((size) => (typeof size === 'number' ? { size } : { name: size }));
  return { name, type: { tensor: { element: ELEMENT[element], shape: { dimensions } } } };
}

export function node(
  op: string,
  inputs: string[],
  output: string,
  given: Record<string, number | number[] | string[]> = {},
): object {
  const attributes = Object.entries(given).map(([name, i]) =>
    !Array.isArray(i)
      ? { name, i, type: ATTRIBUTE.int }
      : typeof i[0] === 'string'
        ? { name, texts: i, type: ATTRIBUTE.texts }
        : { name, ints: i, type: ATTRIBUTE.ints },
  );
  return { op, inputs, outputs: [output], attributes };
}

export function weight(name: string, dims: number[], data: Float32Array | BigInt64Array) {
  const type = data instanceof Float32Array ? ELEMENT.float32 : ELEMENT.int64;
  return { name, dims, type, raw: new Uint8Array(data.buffer) };
}

export function onnxFile(graph: Record<'inputs' | 'nodes' | 'outputs', object[]> & { weights?: object[] }): Uint8Array {
  const opsets = [
    { domain: '', version: 13 },
    { domain: 'ai.onnx.ml', version: 1 },
  ];
  return MODEL.encode({ ir: 8, opsets, graph: { name: 'test', ...graph } }).finish();
}

/** The classes differ in colour alone, and so little that a wrong normalisation confuses them. */
export const colourOf = (label: number): number[] => [40 + 12 * label, 100, 200 - 4 * label];

export interface Classifier {
  classes?: number;
  colour?: (label: number) => number[];
  layout?: 'nchw' | 'nhwc';
  grey?: boolean;
  bgr?: boolean;
  element?: Element;
  batch?: Size;
  side?: Size;
  /** The only shape that the graph runs on, whatever its input declares. */
  tracedShape?: number[];
  /** What the model expects a level to have become. Default: 0 to 1. */
  normalise?: (level: number, channel: number) => number;
  head?: 'logits' | 'softmax' | 'binary-logit' | 'sigmoid';
  /** Output i stands for class i + rotation. */
  rotation?: number;
  /** The name of an external weight file. */
  external?: string;
}

export const imagenetLevels = (level: number, channel: number): number =>
  (level / 255 - [0.485, 0.456, 0.406][channel]) / [0.229, 0.224, 0.225][channel];

/** The weights and biases that score each class by how near its colour is to a picture's mean. */
function nearestColour(options: Classifier): { rows: number[][]; biases: number[] } {
  const { classes = 4, colour = colourOf, rotation = 0, normalise = (level) => level / 255 } = options;
  const centres = range(classes).map((output) => {
    const [r, g, b] = colour((output + rotation) % classes);
    const levels = options.grey ? [0.299 * r + 0.587 * g + 0.114 * b] : options.bgr ? [b, g, r] : [r, g, b];
    return levels.map((level, channel) => normalise(level, channel));
  });
  const gain = 4 / sum(centres[0].map((level, channel) => (level - centres[1][channel]) ** 2));
  const rows = centres.map((centre) => centre.map((level) => gain * level));
  const biases = centres.map((centre) => (-gain * sum(centre.map((level) => level * level))) / 2);
  if (options.head !== 'binary-logit' && options.head !== 'sigmoid') return { rows, biases };
  return { rows: [rows[1].map((level, channel) => level - rows[0][channel])], biases: [biases[1] - biases[0]] };
}

/** `model.onnx`, and its weight file if it has one. It gets every one of `pictures` right when fed as it expects. */
export function classifier(options: Classifier = {}): Record<string, Uint8Array> {
  const { layout = 'nchw', element = 'float32', batch = 'batch', side = 8, head, tracedShape, external } = options;
  const { rows, biases } = nearestColour(options);
  const channels = rows[0].length;
  const matrix = weight('matrix', [rows.length, channels], Float32Array.from(rows.flat()));
  const outside = { ...matrix, raw: undefined, location: 1, external: [{ key: 'location', value: external }] };
  const outputElement = element.startsWith('float') ? element : 'float32';
  const model = onnxFile({
    inputs: [
      value('image', element, layout === 'nchw' ? [batch, channels, side, side] : [batch, side, side, channels]),
    ],
    weights: [
      external ? outside : matrix,
      weight('biases', [biases.length], Float32Array.from(biases)),
      ...(tracedShape ? [weight('shape', [4], BigInt64Array.from(tracedShape, BigInt))] : []),
    ],
    nodes: [
      node('Cast', ['image'], 'floats', { to: ELEMENT.float32 }),
      tracedShape ? node('Reshape', ['floats', 'shape'], 'pixels') : node('Identity', ['floats'], 'pixels'),
      node('ReduceMean', ['pixels'], 'colour', { axes: layout === 'nchw' ? [2, 3] : [1, 2], keepdims: 0 }),
      node('Gemm', ['colour', 'matrix', 'biases'], 'linear', { transB: 1 }),
      node(head === 'softmax' ? 'Softmax' : head === 'sigmoid' ? 'Sigmoid' : 'Identity', ['linear'], 'head'),
      node('Cast', ['head'], 'out', { to: ELEMENT[outputElement] }),
    ],
    outputs: [value('out', outputElement, [batch, rows.length])],
  });
  return { 'model.onnx': model, ...(external && { [external]: matrix.raw }) };
}

/** A table classifier as skl2onnx exports it by default: a label, and the probabilities as a list of maps. */
export function zipMapModel(classes: number[] | string[] = [0, 1, 2], external?: string): Uint8Array {
  const isNamed = typeof classes[0] === 'string';
  const map = { key: isNamed ? ELEMENT.string : ELEMENT.int64, value: { tensor: { element: ELEMENT.float32 } } };
  return onnxFile({
    inputs: [value('X', 'float32', ['rows', 3])],
    weights: external
      ? [
          {
            name: 'bias',
            dims: [3],
            type: ELEMENT.float32,
            location: 1,
            external: [{ key: 'location', value: external }],
          },
        ]
      : [],
    nodes: [
      external ? node('Add', ['X', 'bias'], 'scores') : node('Identity', ['X'], 'scores'),
      node('ArgMax', ['X'], 'output_label', { axis: 1, keepdims: 0 }),
      {
        ...node('ZipMap', ['scores'], 'output_probability', {
          [isNamed ? 'classlabels_strings' : 'classlabels_int64s']: classes,
        }),
        domain: 'ai.onnx.ml',
      },
    ],
    outputs: [
      value('output_label', 'int64', ['rows']),
      { name: 'output_probability', type: { sequence: { element: { map } } } },
    ],
  });
}

/** The RGB pixels of one square picture: its class's colour with a little noise. */
export function pixelsOf(label: number, seed: number, side = 8, colour = colourOf): Uint8Array {
  const [random, levels] = [new Random('picture', seed), colour(label)];
  return Uint8Array.from({ length: side * side * 3 }, (_, i) => levels[i % 3] + random.int(7) - 3);
}

export interface Pictures {
  classes?: number;
  side?: number;
  colour?: (label: number) => number[];
  /** Picture n is of class n modulo `classes`; a number given twice is an exact duplicate. */
  numbers?: number[];
  split?: string;
}

/** `x_test.npy` and `y_test.npy`. */
export function pictures(options: Pictures = {}): Record<string, Uint8Array> {
  const { classes = 4, side = 8, colour, numbers = range(80), split = 'test' } = options;
  const pixels = Buffer.concat(numbers.map((number) => pixelsOf(number % classes, number, side, colour)));
  return {
    [`x_${split}.npy`]: npyFile('|u1', [numbers.length, side, side, 3], pixels),
    [`y_${split}.npy`]: npyFile(
      '|u1',
      [numbers.length],
      Uint8Array.from(numbers, (number) => number % classes),
    ),
  };
}
