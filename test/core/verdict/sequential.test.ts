import { expect, test } from 'vitest';
import { rate } from '../../../core/statistics/intervals.js';
import { range, sum } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { isSettledOver, isSettledUnder, looksOf } from '../../../core/verdict/sequential.js';

/** The share of simulated measurements that end at a look. */
function endedEarly(isSettled, truth: number, samples: number): number {
  const random = new Random('looks', truth, samples);
  const ended = range(4000).filter(() => {
    const flips = range(samples).map(() => Number(random.chance(truth)));
    return looksOf(samples).some((size) => isSettled(rate(sum(flips.slice(0, size)), size), 0.1));
  });
  return ended.length / 4000;
}

test.each([300, 500])(
  'of %i samples, a rate at its limit is called early in under 1% of the measurements',
  (samples) => {
    expect(endedEarly(isSettledUnder, 0.1, samples)).toBeLessThan(0.01);
    expect(endedEarly(isSettledOver, 0.1, samples)).toBeLessThan(0.01);
  },
);

test('a rate far from its limit nearly always is', () => {
  expect(endedEarly(isSettledUnder, 0.01, 300)).toBeGreaterThan(0.95);
  expect(endedEarly(isSettledOver, 0.3, 500)).toBeGreaterThan(0.99);
});

test('copies of a few samples settle nothing', () => {
  expect(isSettledUnder({ ...rate(0, 300), effective: 10 }, 0.1)).toBe(false);
});
