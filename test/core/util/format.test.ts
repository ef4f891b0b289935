import { expect, test } from 'vitest';
import {
  count,
  differenceWithInterval,
  duration,
  percent,
  percentWithInterval,
  shortList,
} from '../../../core/util/format.js';

test('figures print in round numbers, with no negative zero', () => {
  expect([0.9154, -0.0001, -0.05, null].map(percent)).toEqual(['91.5%', '0.0%', '-5.0%', 'n/a']);
  expect(percentWithInterval({ value: 0.1, low: -0.0002, high: 0.2 })).toBe('10.0% (0.0 to 20.0)');
  expect(differenceWithInterval({ value: 0.0001, low: -0.0002, high: 0.02 })).toBe('0.0 (0.0 to +2.0)');
  expect(differenceWithInterval({ value: -0.1, low: -0.2, high: 0.005 })).toBe('-10.0 (-20.0 to +0.5)');
  expect(count(1234567.6)).toBe('1,234,568');
  expect([0.2, 89, 150, 7200].map(duration)).toEqual(['1 s', '89 s', '3 min', '2.0 h']);
});

test('a long list says how many are left out', () => {
  expect([3, 2].map((most) => shortList(['a', 'b', 'c'], most))).toEqual(['a, b, c', 'a, b and 1 more']);
});
