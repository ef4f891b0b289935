import fc from 'fast-check';
import { expect, test } from 'vitest';
import { effectiveModes, jaccardDistance, macroAuc, macroF1 } from '../../../core/statistics/index.js';

const binaryAuc = (negatives: number[], positives: number[]): number | null =>
  macroAuc(
    [...negatives.map(() => 0), ...positives.map(() => 1)],
    [...negatives, ...positives].map((score) => [1 - score, score]),
  );

test('macro-F1 averages over the classes in the truth or the predictions', () => {
  expect(macroF1([0, 0, 1, 1, 2, 2], [0, 1, 1, 1, 2, 0])).toBeCloseTo(0.65556, 4);
  expect(macroF1([0, 0], [0, 7])).toBeCloseTo(1 / 3, 9);
  expect(macroF1([], [])).toBeNull();
});

test('AUC counts a tie as a half, and is null with one class', () => {
  expect(binaryAuc([0.1, 0.4], [0.4, 0.8])).toBe(0.875);
  expect(binaryAuc([], [0.4, 0.8])).toBeNull();
});

test('AUC leaves out classes without samples', () => {
  const rows = [
    [0.3, 0.6, 0.1],
    [0.1, 0.6, 0.3],
  ];
  expect(macroAuc([0, 2], rows)).toBe(1);
  expect(() => macroAuc([0, 3], rows)).toThrow('no score for class 3');
});

test('AUC is the share of pairs in the right order', () => {
  const scores = fc.array(
    fc.nat(8).map((eighths) => eighths / 8),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(scores, scores, (negatives, positives) => {
      const credit = negatives.flatMap((n) => positives.map((p) => (Math.sign(p - n) + 1) / 2));
      expect(binaryAuc(negatives, positives)).toBeCloseTo(credit.reduce((a, b) => a + b) / credit.length, 9);
    }),
    { seed: 1 },
  );
});

test('Jaccard distance is the unshared part of the union', () => {
  expect(jaccardDistance(new Set([1, 2, 3]), new Set([2, 3, 4]))).toBe(0.5);
  expect(jaccardDistance(new Set(), new Set())).toBe(0);
});

test('effective modes ignore empty counts, and are null without failures', () => {
  expect(effectiveModes([2, 1, 0, 1])).toBeCloseTo(2.82843, 4);
  expect(effectiveModes([0])).toBeNull();
});
