import { expect, test } from 'vitest';
import { NO_ANSWER } from '../../../core/samples/scores.js';
import { range } from '../../../core/util/arrays.js';
import { classSpread, probing } from '../../../tasks/classification/probing.js';

const cycling = (classes: number, shift = 0): number[] => range(100).map((n) => (n + shift) % classes);

test('only predictions that both vary and survive are stable', () => {
  const unanswered = range(100).map(() => NO_ANSWER);
  expect(probing.stability(cycling(4), cycling(4))).toBe(75);
  expect(probing.stability(cycling(4), cycling(4, 1))).toBe(-25);
  expect([probing.stability(cycling(1), cycling(1)), probing.stability(unanswered, unanswered)]).toEqual([0, 0]);
});

test('the spread is the share of the classes in use, or of as many as the samples can show', () => {
  expect(classSpread(cycling(2), 10)).toBeCloseTo(0.22);
  expect(classSpread(cycling(100), 1000)).toBeCloseTo(1.1);
});
