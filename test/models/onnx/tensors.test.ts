import { expect, test } from 'vitest';
import { asElements, valuesOf } from '../../../models/onnx/tensors.js';

test('half-precision tensors travel as their IEEE 754 bits, also from within a larger buffer', () => {
  const values = Float32Array.of(1, -2, 65504, 2 ** -24, Infinity);
  const bits = Uint16Array.of(0x3c00, 0xc000, 0x7bff, 0x0001, 0x7c00);
  expect(asElements(values, 'float16')).toEqual(bits);
  expect(valuesOf({ type: 'float16', data: bits.subarray(1, 4) })).toEqual(values.slice(1, 4));
});
