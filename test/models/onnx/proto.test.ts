import { expect, test } from 'vitest';
import { decodeModel, encodeModel } from '../../../models/onnx/proto.js';
import { node, onnxFile, value } from '../../support/onnx-models.js';

const plain = () =>
  decodeModel(
    onnxFile({
      inputs: [value('x', 'float32', [1])],
      nodes: [node('Identity', ['x'], 'y')],
      outputs: [value('y', 'float32', [1])],
    }),
  );

test('a list of float weights is not decoded, and is written back as it was', () => {
  const floats = Buffer.from(Float32Array.of(1.5, -2).buffer);
  const floatData = Buffer.concat([Buffer.of((4 << 3) | 2, floats.length), floats]);
  const model = plain();
  model.graph.initializer.push({ name: 'weights', dataType: 1, $unknowns: [floatData] });
  const bytes = Buffer.from(encodeModel(model));
  expect(bytes.includes(floatData)).toBe(true);

  const again = decodeModel(bytes);
  expect(again.graph.initializer[0].floatData).toBeUndefined();
  expect(again.graph.initializer[0].$unknowns[0].buffer).toBe(bytes.buffer);
  expect(Buffer.from(encodeModel(again))).toEqual(bytes);
});

test('the largest 64-bit number, with which a Slice says "to the end", survives a rewrite', () => {
  const model = plain();
  model.graph.node[0].attribute.push({ name: 'ends', ints: ['9223372036854775807'] });
  const rewritten = decodeModel(encodeModel(decodeModel(encodeModel(model))));
  expect(String(rewritten.graph.node[0].attribute[0].ints)).toBe('9223372036854775807');
});
