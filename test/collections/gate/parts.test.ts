import { expect, test } from 'vitest';
import { baselineChecks, dropChecks, limitChecks } from '../../../collections/gate/checks.js';
import { BaselineComparison } from '../../../collections/gate/comparison.js';
import { pairedPValue, ratioPValue } from '../../../collections/gate/significance.js';
import { flipCounts } from '../../../collections/replay/counts.js';
import { rateOf } from '../../../core/statistics/index.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';

function scoresOf(parts: string[], changed: (string | null)[] = parts) {
  const rejected = changed.map((marks) => Number(marks === null)).join('');
  const challenge = { id: 'c', description: 'C', parts: changed, flipped: '', rejected, measured: true };
  const scores = {
    model: { name: 'm' },
    clean: {},
    right: '1'.repeat(parts.length),
    parts,
    samples: { sha256: 'same' },
  };
  return { ...scores, challenges: [{ ...challenge, flips: rateOf(flipCounts(scores, challenge)) }] };
}

const TRIALS = 150;
/** A few crowded pictures hold most of the objects, and a model that fails on one loses all of its objects. */
const sizesOf = (random: Random) => range(100).map(() => Math.ceil(Math.exp(1 + random.normal())));
const modelOn = (sizes: number[], random: Random, lost: number) =>
  scoresOf(sizes.map((size) => (random.chance(lost) ? '0' : '1').repeat(size)));

test('a loss just over the limit seldom passes, though whole pictures are lost at once', () => {
  const random = new Random('drop');
  const passes = (lost: number) =>
    range(TRIALS).filter(() => {
      const sizes = sizesOf(random);
      return dropChecks(new BaselineComparison(modelOn(sizes, random, lost), modelOn(sizes, random, 0)), 0.15)[0]
        .passed;
    }).length / TRIALS;
  expect(passes(0.151)).toBeLessThanOrEqual(0.04);
  expect(passes(0.01)).toBeGreaterThan(0.7);
});

test('an equally good model seldom fails the test against its baseline, and a worse one mostly does', () => {
  const random = new Random('baseline');
  const failures = (lost: number) =>
    range(TRIALS).filter(() => {
      const sizes = sizesOf(random);
      return baselineChecks(new BaselineComparison(modelOn(sizes, random, lost), modelOn(sizes, random, 0.2))).some(
        ({ passed }) => !passed,
      );
    }).length / TRIALS;
  expect(failures(0.2)).toBeLessThanOrEqual(0.05);
  expect(failures(0.6)).toBeGreaterThan(0.8);
});

test("on samples of one part, the test of ratios is near McNemar's exact one", () => {
  const counts = (hits: number[]) => ({ hits, eligible: hits.map(() => 1) });
  const p = ratioPValue(counts(range(60).map((i) => Number(i >= 40))), counts(range(60).map((i) => Number(i < 40))));
  expect(p / pairedPValue(40, 20)).toBeCloseTo(1, 0.7);
});

test('new false alarms are flips, and the objects of a rejected picture are no passes', () => {
  const clean = range(400).map(() => '11');
  const outcome = (changed: (i: number) => string | null) =>
    limitChecks(scoresOf(clean, range(400).map(changed)), 0.1)[0].outcome;
  expect(outcome((i) => (i < 40 ? '10' : '11'))).toBe('pass');
  expect(outcome(() => '11a')).toBe('fail');
  expect(outcome((i) => (i < 40 ? '10' : i < 220 ? null : '11'))).toBe('inconclusive');
});

test('a model is not the worse for losing hard objects that its baseline never found', () => {
  const all = (marks: string) => range(100).map(() => marks);
  const comparison = new BaselineComparison(scoresOf(all('11'), all('10')), scoresOf(all('10')));
  expect(baselineChecks(comparison).map(({ outcome }) => outcome)).toEqual(['pass', 'pass']);
});
