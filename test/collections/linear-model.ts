import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import { range, sum } from '../../core/util/arrays.js';
import { DEMO } from '../support/stack.js';

const MODEL = protobuf
  .parse(`syntax = "proto2";
    message Model { optional int64 ir = 1; optional Graph graph = 7; repeated Opset opset = 8; }
    message Opset { optional int64 version = 2; }
    message Graph { repeated Node node = 1; optional string name = 2; repeated Tensor weight = 5; repeated Value input = 11; repeated Value output = 12; }
    message Node { repeated string input = 1; repeated string output = 2; optional string op = 4; }
    message Tensor { repeated int64 dims = 1; optional int32 type = 2; repeated float data = 4; optional string name = 8; }
    message Value { optional string name = 1; optional Type type = 2; }
    message Type { optional TensorType tensor = 1; }
    message TensorType { optional int32 element = 1; optional Shape shape = 2; }
    message Shape { repeated Dim dim = 1; }
    message Dim { optional int64 size = 1; optional string free = 2; }`)
  .root.lookupType('Model');

const [FLOAT, UINT8] = [1, 2];
const images = gunzipSync(readFileSync(DEMO.test)).subarray(16);
const labels = gunzipSync(readFileSync(DEMO.test.replace('images-idx3', 'labels-idx1'))).subarray(8);
const MEANS = range(10).map((label) => {
  const own = range(labels.length).filter((i) => labels[i] === label);
  return range(784).map((pixel) => sum(own.map((i) => images[i * 784 + pixel])) / own.length / 255);
});

/**
 * Writes a classifier that picks the demo's nearest class mean, about 68% right. It takes `pixel / 255 - mean`, or with
 * `bytes` the pixels themselves, and `order` lists the class of each output.
 */
export function writeLinearModel(
  path: string,
  { side = 28, channels = 1, batch = 0, bytes = false, mean = 0, order = range(10) } = {},
) {
  const inputs = side * side * channels;
  const at = (i) =>
    Math.floor((Math.floor(i / channels / side) * 28) / side) * 28 +
    Math.floor(((Math.floor(i / channels) % side) * 28) / side);
  const weights = range(inputs).flatMap((i) =>
    order.map((label) => (MEANS[label][at(i)] * 784) / inputs / (bytes ? 255 : 1)),
  );
  const biases = order.map((label) => sum(MEANS[label].map((value) => mean * value - value ** 2 / 2)));
  const value = (name, element, shape) => ({
    name,
    type: {
      tensor: {
        element,
        shape: { dim: [batch ? { size: batch } : { free: 'n' }, ...shape.map((size) => ({ size }))] },
      },
    },
  });
  const graph = {
    name: 'linear',
    node: [
      { op: 'CastLike', input: ['picture', 'b'], output: ['floats'] },
      { op: 'Flatten', input: ['floats'], output: ['flat'] },
      { op: 'Gemm', input: ['flat', 'w', 'b'], output: ['answer'] },
    ],
    weight: [
      { name: 'w', type: FLOAT, dims: [inputs, order.length], data: weights },
      { name: 'b', type: FLOAT, dims: [order.length], data: biases },
    ],
    input: [value('picture', bytes ? UINT8 : FLOAT, [side, side, channels])],
    output: [value('answer', FLOAT, [order.length])],
  };
  writeFileSync(path, MODEL.encode({ ir: 8, opset: [{ version: 17 }], graph }).finish());
  return path;
}
