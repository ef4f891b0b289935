import fc from 'fast-check';
import { expect, test } from 'vitest';
import { classFragility, fragilityIndex } from '../../../core/statistics/index.js';

const near = (value: number): number => expect.closeTo(value, 4);

test.each([
  { positives: [0.9, 0.4], negatives: [0.6, 0.1], target: 0, expected: 0.15238 },
  { positives: [0.9, 0.4], negatives: [0.6, 0.1], target: 0.1, expected: 0.07224 },
  { positives: [1.8, 0.8], negatives: [1.2, 0.2], target: 0, expected: 0.30476 },
  { positives: [0.9, 0.55], negatives: [0.6, 0.1], target: 0, expected: 0.03607 },
  { positives: [0], negatives: [1, -2], target: 0, expected: 2.07809 },
])(
  '$positives against $negatives at target $target has index $expected',
  ({ positives, negatives, target, expected }) => {
    expect(fragilityIndex(positives, negatives, target)).toEqual({ value: near(expected), infinite: false });
  },
);

test('the index is 0 without errors, infinite at chance, and undefined without a class', () => {
  expect(fragilityIndex([0.9, 0.6], [0.6, 0.1])).toEqual({ value: 0, infinite: false });
  expect(fragilityIndex([0.1, 0.7], [0.3, 0.5])).toEqual({ value: null, infinite: true });
  expect(fragilityIndex([], [0.6])).toEqual({ value: null, infinite: false });
});

test('a positive index solves its defining equation over all pairs', () => {
  const scores = fc.array(
    fc.nat(1000).map((value) => value / 1000),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(scores, scores, (positives, negatives) => {
      const k = fragilityIndex(positives, negatives).value ?? 0;
      fc.pre(k > 0);
      const terms = negatives.flatMap((n) => positives.map((p) => Math.exp((n - p) / k)));
      expect(k * Math.log(terms.reduce((a, b) => a + b) / terms.length)).toBeCloseTo(0, 7);
    }),
    { seed: 1 },
  );
});

test('each class is measured against the rest', () => {
  const rows = [
    [0.7, 0.2, 0.1],
    [0.3, 0.4, 0.3],
    [0.2, 0.6, 0.2],
    [0.5, 0.3, 0.2],
    [0.1, 0.2, 0.7],
    [0.2, 0.5, 0.3],
  ];
  expect(classFragility([0, 0, 1, 1, 2, 2], rows)).toEqual({
    perClass: [0.10329, 0.14096, 0].map((value, label) => ({ label, value: near(value), infinite: false })),
    mean: near(0.08142),
    max: near(0.14096),
    infinite: false,
  });
});

test('one infinite class makes the summary infinite, and it survives JSON', () => {
  const result = classFragility(
    [0, 1],
    [
      [0.5, 0.4, 0.1],
      [0.1, 0.3, 0.6],
    ],
  );
  expect(result).toMatchObject({ perClass: [{ value: 0 }, { infinite: true }], mean: null, max: null, infinite: true });
  expect(JSON.parse(JSON.stringify(result))).toEqual(result);
});

test('a single class has no index', () => {
  expect(classFragility([0], [[0.5, 0.5]])).toMatchObject({ mean: null, max: null, infinite: false });
});
