import { expect, test } from 'vitest';
import { baselineChecks, holm, pairedPValue, unpairedPValue } from '../../../client/collection/gate.js';
import { range } from '../../../core/collections.js';
import { Random } from '../../../core/random.js';
import { rate } from '../../../core/statistics/index.js';

const SAMPLES = 400;

/** A model that is right on 90% of the samples, with the given flip rates in percent. */
function scores(random: Random, flipRates: number[]) {
  const right = range(SAMPLES).map(() => Number(random.int(100) < 90));
  const ones = (bits) => bits.filter(Boolean).length;
  const challenges = flipRates.map((percent, id) => {
    const flipped = right.map((isRight) => isRight * Number(random.int(100) < percent));
    return { id: String(id), flipped: flipped.join(''), flips: rate(ones(flipped), ones(right)) };
  });
  return { model: { name: 'model' }, right: right.join(''), clean: rate(ones(right), SAMPLES), challenges };
}

test('the p-values are those of the exact tests, worked by hand', () => {
  expect(pairedPValue(9, 1)).toBeCloseTo(11 / 1024, 12);
  expect(pairedPValue(1, 9)).toBe(1);
  // Fisher's tea tasting: three of four cups.
  expect(unpairedPValue({ count: 3, total: 4 }, { count: 1, total: 4 })).toBeCloseTo(17 / 70, 12);
  expect(unpairedPValue({ count: 0, total: 4 }, { count: 4, total: 4 })).toBeCloseTo(1, 12);
  expect(holm([0.25, 0.0625, 0.1875])).toEqual([0.375, 0.1875, 0.375]);
});

test.each([true, false])(
  'an equal model seldom fails, and one worse challenge in twelve is found (paired: %s)',
  (paired) => {
    const random = new Random(0, 'gate');
    const usual = range(12).fill(20);
    const failures = (flipRates) =>
      range(200).map(() =>
        baselineChecks(scores(random, flipRates), scores(random, usual), paired).filter(({ passed }) => !passed),
      );
    expect(failures(usual).filter((failed) => failed.length > 0).length).toBeLessThanOrEqual(15);
    expect(
      failures(usual.with(5, 40)).filter((failed) => failed.some(({ challenge }) => challenge === '5')).length,
    ).toBeGreaterThan(190);
  },
);
