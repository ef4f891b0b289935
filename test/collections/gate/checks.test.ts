import { describe, expect, test } from 'vitest';
import {
  baselineChecks,
  differencesOf,
  dropChecks,
  judgeDrop,
  limitChecks,
  outcomeOf,
} from '../../../collections/gate/checks.js';
import { BaselineComparison } from '../../../collections/gate/comparison.js';
import { pairedDifference, ratioDifference } from '../../../collections/gate/difference.js';
import { holm, pairedPValue, unpairedPValue } from '../../../collections/gate/significance.js';
import { differenceOf } from '../../../core/statistics/gaps.js';
import { clusteredRate, rate, shareOf } from '../../../core/statistics/index.js';
import { range, sum } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';

const ones = (count: number) => range(count).fill(1);
const firstOf = (size: number, count: number, from = 0) =>
  range(size).map((i) => Number(i >= from && i < from + count));
const chance = (random: Random, share: number) => Number(random.int(1e6) < share * 1e6);

function scoresOf(right: number[], flips: number[][], { clusters = undefined, ...more } = {}) {
  const challenges = flips.map((flipped, id) => ({
    id: String(id),
    changed: right.length,
    flipped: flipped.join(''),
    flips: clusteredRate(flipped, right, clusters),
    ...more,
  }));
  return {
    model: { name: 'model' },
    right: right.join(''),
    clean: shareOf(right, clusters),
    challenges,
    samples: { clusters },
  };
}

/** A model that is right on 90% of 400 samples, with the given flip rates. */
function drawn(random: Random, flipRates: number[]) {
  const right = range(400).map(() => chance(random, 0.9));
  return scoresOf(
    right,
    flipRates.map((share) => right.map((isRight) => isRight * chance(random, share))),
  );
}

test('the p-values are those of the exact tests, worked by hand', () => {
  expect(pairedPValue(9, 1)).toBeCloseTo(11 / 1024, 12);
  expect(pairedPValue(1, 9)).toBe(1);
  // Fisher's tea tasting: three of four cups.
  expect(unpairedPValue({ count: 3, total: 4 }, { count: 1, total: 4 })).toBeCloseTo(17 / 70, 12);
  expect(unpairedPValue({ count: 0, total: 4 }, { count: 4, total: 4 })).toBeCloseTo(1, 12);
  expect(holm([0.25, 0.0625, 0.1875])).toEqual([0.375, 0.1875, 0.375]);
});

test('the intervals of differences are the published ones, and keep a width without any disagreement', () => {
  const rounded = ({ low, high }) => [low, high].map((end) => Number(end.toFixed(3)));
  // Fagerland, Lydersen and Laake (2014): 1 and 7 discordant pairs of 21. Newcombe (1998): 56 of 70 against 48 of 80.
  expect(rounded(pairedDifference({ gained: 1 / 21, lost: 7 / 21, size: 21 }))).toEqual([-0.517, -0.026]);
  expect(rounded(differenceOf(rate(56, 70), rate(48, 80)))).toEqual([0.052, 0.334]);
  expect(rounded(pairedDifference({ gained: 0, lost: 0, size: 100 }))).toEqual([-0.037, 0.037]);
  const flips = { hits: firstOf(100, 20), eligible: ones(100) };
  expect(rounded(ratioDifference(flips, flips))).toEqual([-0.038, 0.038]);
});

test.each([true, false])(
  'an equal model seldom fails, and one worse challenge in six is found (paired: %s)',
  (paired) => {
    const random = new Random(0, 'gate');
    const usual = range(6).fill(0.2);
    const failures = (flipRates) =>
      range(100).map(() =>
        baselineChecks(
          new BaselineComparison(drawn(random, flipRates), {
            ...drawn(random, usual),
            ...(!paired && { samples: { sha256: 'other' } }),
          }),
        ).filter(({ passed }) => !passed),
      );
    expect(failures(usual).filter((failed) => failed.length > 0).length).toBeLessThanOrEqual(7);
    expect(
      failures(usual.with(5, 0.4)).filter((failed) => failed.some(({ challenge }) => challenge === '5')).length,
    ).toBeGreaterThan(95);
  },
);

test.each([0, 0.04])(
  'the smallest visible loss is found at least 80% of the time, and half of it is not (noise %s)',
  (noise) => {
    const random = new Random(0, 'power');
    const comparisonAt = (loss: number) => {
      const draws = range(500).map(() => random.int(1e6) / 1e6);
      const now = draws.map((u) => Number(u >= noise + loss));
      const before = draws.map((u) => Number(u < 1 - noise));
      return new BaselineComparison(scoresOf(now, [now.map(() => 0)]), scoresOf(before, [now.map(() => 0)]));
    };
    const stated = sum(range(20).map(() => differencesOf(comparisonAt(0))[0].smallestLoss)) / 20;
    const power = (loss) => range(200).filter(() => !baselineChecks(comparisonAt(loss))[0].passed).length / 200;
    expect(power(stated)).toBeGreaterThan(0.78);
    expect(power(stated / 2)).toBeLessThan(0.5);
  },
);

describe('a limit on the loss', () => {
  const CASES = [30, 190, 500, 2000].flatMap((size) => [0, 0.005, 0.05].map((gained) => [size, gained]));

  test.each(CASES)('a model just past it passes at most 5% of the time (%i samples, %s gained)', (size, gained) => {
    const random = new Random(size, 'drop', gained);
    const passes = range(600).filter(() => {
      let [wins, losses] = [0, 0];
      for (let i = 0; i < size; i++) {
        const draw = random.int(1e6) / 1e6;
        wins += Number(draw < gained);
        losses += Number(draw >= 1 - gained - 0.0201);
      }
      return judgeDrop(pairedDifference({ gained: wins / size, lost: losses / size, size }), 0.02) === 'pass';
    });
    expect(passes.length).toBeLessThanOrEqual(30);
  });

  test('nor does it pass more often on clusters that stand and fall together', () => {
    const random = new Random(0, 'clusters');
    const clusters = range(600).map((i) => Math.floor(i / 30));
    const before = scoresOf(ones(600), [], { clusters });
    const passes = range(200).filter(() => {
      const lost = range(20).map(() => chance(random, 0.0501));
      const now = scoresOf(
        clusters.map((cluster) => 1 - lost[cluster]),
        [],
        { clusters },
      );
      return dropChecks(new BaselineComparison(now, before), 0.05)[0].passed;
    });
    expect(passes.length).toBeLessThanOrEqual(10);
    const oneScene = scoresOf(firstOf(600, 570), [], { clusters });
    expect(baselineChecks(new BaselineComparison(oneScene, before))[0]).toMatchObject({
      outcome: 'pass',
      pValue: 0.5,
    });
  });

  test('it passes, fails, or says how many samples would settle it', () => {
    const check = (size, flips) =>
      dropChecks(
        new BaselineComparison(
          scoresOf(ones(size), [firstOf(size, flips)]),
          scoresOf(ones(size), [firstOf(size, 0)]),
          true,
        ),
        0.02,
      )[1];
    expect([check(1000, 5).outcome, check(1000, 40).outcome]).toEqual(['pass', 'fail']);
    // With no disagreement the interval reaches z² / (n + z²).
    expect(check(100, 0)).toMatchObject({ outcome: 'inconclusive', passed: false, samplesNeeded: 271 });
    expect([check(188, 0).outcome, check(189, 0).outcome]).toEqual(['inconclusive', 'pass']);
    const random = new Random(0, 'settle');
    const { samplesNeeded } = check(100, 1);
    const settled = range(200).filter(() => {
      const lost = sum(range(samplesNeeded).map(() => chance(random, 0.01))) / samplesNeeded;
      return judgeDrop(pairedDifference({ gained: 0, lost, size: samplesNeeded }), 0.02) === 'pass';
    });
    expect(settled.length).toBeGreaterThan(150);
    expect(settled.length).toBeLessThan(190);
    expect(check(100, 2)).toMatchObject({ outcome: 'inconclusive', samplesNeeded: null });
  });

  test('rejected samples do not thin a loss out', () => {
    const gated = { rejected: firstOf(4000, 1800, 2200).join(''), validShare: 0.55, measured: true };
    const [now, before] = [60, 0].map((flips) => scoresOf(ones(4000), [firstOf(4000, flips)], gated));
    const comparison = new BaselineComparison(now, before);
    expect(differencesOf(comparison)[1].difference.value).toBeCloseTo(-60 / 2200, 12);
    expect([dropChecks(comparison, 0.02)[1].passed, limitChecks(now, 0.02)[0].passed]).toEqual([false, false]);
  });
});

test('a flip rate just over its limit passes at most 5% of the time', () => {
  const random = new Random(0, 'limit');
  expect(range(300).filter(() => limitChecks(drawn(random, [0.101]), 0.1)[0].passed).length).toBeLessThanOrEqual(15);
  expect(
    [0.02, 0.1, 0.3].map((share) => limitChecks(scoresOf(ones(400), [firstOf(400, share * 400)]), 0.1)[0].outcome),
  ).toEqual(['pass', 'inconclusive', 'fail']);
});

test('a rate that is not measured can fail every gate, and pass none', () => {
  const thin = { rejected: firstOf(2000, 1200, 800).join(''), validShare: 0.4, measured: false };
  const outcomes = (flips) => {
    const [now, before] = [flips, 0].map((count) => scoresOf(ones(2000), [firstOf(2000, count)], thin));
    const comparison = new BaselineComparison(now, before);
    return [limitChecks(now, 0.1), baselineChecks(comparison), dropChecks(comparison, 0.1)].map(outcomeOf);
  };
  expect(outcomes(0)).toEqual(['inconclusive', 'inconclusive', 'inconclusive']);
  expect(outcomes(600)).toEqual(['fail', 'fail', 'fail']);
});

test('challenges are joined by id, in whatever order a baseline lists them', () => {
  const now = scoresOf(ones(400), [firstOf(400, 0), firstOf(400, 200)]);
  const reversed = { ...now, challenges: now.challenges.toReversed() };
  expect(differencesOf(new BaselineComparison(now, reversed)).map(({ difference }) => difference.value)).toEqual([
    0, 0, 0,
  ]);
});
