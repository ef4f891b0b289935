import { expect, test } from 'vitest';
import { range } from '../../../core/util/arrays.js';
import { fromHalf, toHalf } from '../../../models/onnx/half.js';

test.each([
  [1, 0x3c00],
  [-2, 0xc000],
  [65504, 0x7bff],
  [2 ** -24, 0x0001],
  [Infinity, 0x7c00],
])('%d has its IEEE 754 bits', (value, bits) => {
  expect([toHalf(value), fromHalf(bits)]).toEqual([bits, value]);
});

test('every half that is a number comes back as it was', () => {
  const numbers = range(2 ** 16).filter((bits) => !Number.isNaN(fromHalf(bits)));
  expect(numbers).toHaveLength(2 ** 16 - 2046);
  expect(numbers.filter((bits) => toHalf(fromHalf(bits)) !== bits)).toEqual([]);
});

test('a value midway between two halves goes to the even one, and one too large to infinity', () => {
  const midway = (bits: number): number => toHalf((fromHalf(bits) + fromHalf(bits + 1)) / 2);
  expect(range(0x7bff).filter((bits) => midway(bits) !== bits + (bits % 2))).toEqual([]);
  expect(toHalf(1e6)).toBe(0x7c00);
});

test('NaN stays NaN', () => {
  expect(fromHalf(toHalf(Number.NaN))).toBeNaN();
});
