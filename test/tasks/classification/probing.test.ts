import { expect, test } from 'vitest';
import { NO_ANSWER } from '../../../core/samples/scores.js';
import { spreadOf, steadiness } from '../../../core/samples/steadiness.js';
import { range } from '../../../core/util/arrays.js';

const cycling = (classes: number, shift = 0): number[] => range(100).map((n) => (n + shift) % classes);

test('only predictions that both vary and survive are steady', () => {
  const unanswered = range(100).map(() => NO_ANSWER);
  expect(steadiness(cycling(4), cycling(4))).toBe(75);
  expect(steadiness(cycling(4), cycling(4, 1))).toBe(-25);
  expect([steadiness(cycling(1), cycling(1)), steadiness(unanswered, unanswered)]).toEqual([0, 0]);
});

test('the spread is the share of the classes in use, or of as many as the samples can show', () => {
  expect(spreadOf(cycling(2), 10)).toBeCloseTo(0.22);
  expect(spreadOf(cycling(100), 1000)).toBeCloseTo(1.1);
});
