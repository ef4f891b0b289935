import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bootstrapMean, bootstrapRatioDifference, mcNemar, mean, rate } from '../../../core/statistics/index.js';
import { Random } from '../../../core/util/random.js';

const near = (value: number): number => expect.closeTo(value, 4);

test('a rate carries its Wilson interval', () => {
  expect(rate(8, 10)).toEqual({ value: 0.8, low: near(0.49016), high: near(0.94332), count: 8, total: 10 });
  expect(rate(0, 10)).toMatchObject({ low: 0, high: near(0.27753) });
});

test('a Wilson interval holds its rate and stays within 0 to 1', () => {
  fc.assert(
    fc.property(fc.nat(5000), fc.integer({ min: 1, max: 5000 }), (count, total) => {
      const result = rate(Math.min(count, total), total);
      return (
        !!result && result.low >= 0 && result.low <= result.value && result.value <= result.high && result.high <= 1
      );
    }),
    { seed: 1 },
  );
});

test('figures of nothing are null', () => {
  const none = { hits: [0, 0], eligible: [0, 0] };
  expect(rate(0, 0)).toBeNull();
  expect(mean([])).toBeNull();
  expect(bootstrapMean([], 1)).toBeNull();
  expect(bootstrapRatioDifference({ hits: [1, 0], eligible: [1, 1] }, none, 1)).toBeNull();
});

test('impossible counts and unpaired lists are refused', () => {
  expect(() => rate(3, 2)).toThrow('3 of 2');
  expect(() => bootstrapRatioDifference({ hits: [1], eligible: [1] }, { hits: [], eligible: [] }, 1)).toThrow('length');
});

test('the bootstrap of four differences matches the enumeration of all 256 resamples', () => {
  expect(bootstrapMean([1, 1, 0, -1], 1)).toEqual({ value: 0.25, low: -0.5, high: 1 });
});

test('the bootstrap of a large sample spans 1.96 standard errors each way, the same for the same seed', () => {
  const values = Float64Array.from({ length: 2500 }, (_, i) => (i % 2 ? 1 : -1));
  const [low, high] = [-0.0392, 0.0392].map((end) => expect.closeTo(end, 2));
  expect(bootstrapMean(values, 3)).toEqual({ value: 0, low, high });
  expect(bootstrapMean(values, 3)).toEqual(bootstrapMean(values, 3));
});

test('a ratio difference is paired: a model differs from itself by exactly nothing', () => {
  const random = new Random(1);
  const model = { hits: Array.from({ length: 50 }, () => random.int(5)), eligible: Array(50).fill(4) };
  expect(bootstrapRatioDifference(model, model, 1)).toEqual({ value: 0, low: 0, high: 0 });
});

test('each ratio keeps its own denominator, and resamples without one are left out', () => {
  const a = { hits: [1, 1, 0, 0], eligible: [1, 1, 1, 1] };
  const b = { hits: [1, 0, 0, 0], eligible: [1, 0, 0, 0] };
  expect(bootstrapRatioDifference(a, b, 1)).toEqual({ value: -0.5, low: -0.75, high: 0 });
});

test('McNemar is exact and symmetric', () => {
  expect(mcNemar(8, 2)).toBeCloseTo(0.109375, 12);
  expect(mcNemar(2, 8)).toBeCloseTo(0.109375, 12);
  expect(mcNemar(0, 0)).toBe(1);
});

test('McNemar agrees with whole-number arithmetic for thousands of samples', () => {
  let ways = 1n;
  let tail = 0n;
  for (let k = 0n; k <= 2400n; k++) {
    tail += ways;
    ways = (ways * (5000n - k)) / (k + 1n);
  }
  expect(mcNemar(2600, 2400)).toBeCloseTo(Number((2n * tail * 10n ** 15n) >> 5000n) / 1e15, 10);
});
