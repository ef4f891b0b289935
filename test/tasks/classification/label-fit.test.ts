import { expect, test } from 'vitest';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { accuracyInAnyOrder, betterLabelFit, nearChanceLimit } from '../../../tasks/classification/label-fit.js';

const labels = range(200).map((n) => n % 10);
const swapped = labels.map((label) => (label === 3 ? 5 : label === 5 ? 3 : label));

test('two swapped classes are found, and earn less than the right order', () => {
  expect(betterLabelFit(labels, swapped)).toEqual({
    accuracy: 1,
    moves: [
      [3, 5],
      [5, 3],
    ],
  });
  expect(accuracyInAnyOrder(labels, swapped)).toBeCloseTo(0.9);
  expect(accuracyInAnyOrder(labels, labels)).toBe(1);
});

test('no order is proposed for right answers, guesses, one answer, or one sample a class', () => {
  const random = new Random(0);
  for (const predictions of [labels, labels.map(() => random.int(10)), labels.map(() => 1)]) {
    expect(betterLabelFit(labels, predictions)).toBeNull();
  }
  expect(betterLabelFit(range(50), range(50, 1))).toBeNull();
});

test('the limit of guessing follows the number of classes', () => {
  expect([2, 10, 1000].map(nearChanceLimit)).toEqual([0.575, 0.235, 0.0225].map((limit) => expect.closeTo(limit, 6)));
});
