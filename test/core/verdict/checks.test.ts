import { expect, test } from 'vitest';
import { simulatedOutcome } from '../../../bench/simulated-runs.js';
import { binomialTail } from '../../../core/statistics/binomial.js';
import { rate } from '../../../core/statistics/index.js';
import { range } from '../../../core/util/arrays.js';
import { checkLimits } from '../../../core/verdict/checks.js';
import { judgeRate, overallOutcome } from '../../../core/verdict/outcome.js';
import { limitedSlices } from '../../../tasks/slices.js';

const ALL_VALID = { value: 1 };
const shareOf = (wanted, world) => range(200).filter((seed) => simulatedOutcome(world, seed) === wanted).length / 200;

/** Held-out samples in `classes` classes by turns, all right when clean unless `isWrong`. */
function world(size, { classes = 2, isWrong = (_sample) => false } = {}) {
  const samples = range(size);
  const labels = samples.map((sample) => sample % classes);
  const baseline = {
    target: { domain: 'image', classNames: range(classes).map((label) => `c${label}`), outputOf: [] },
    keys: samples,
    heldOut: samples.map(() => true),
    labels,
    predictions: labels.map((label, sample) => (isWrong(sample) ? label + 1 : label)),
    groups: { site: samples.map((sample) => (sample < size / 4 ? 'north' : 'south')) },
  };
  const outcomesOn = (some, flips, isValid = (_sample) => true) => ({
    samples: some,
    fidelities: some.map((sample) => (isValid(sample) ? 0.9 : 0.5)),
    predictions: some.map((sample) => (isValid(sample) ? labels[sample] + Number(flips(sample)) : null)),
  });
  const recipe = (id, flips, isValid = (_sample) => true) => ({
    id,
    description: id,
    isChallenge: true,
    outcomes: outcomesOn(samples, flips, isValid),
    gatedOut: outcomesOn(
      samples.filter((sample) => !isValid(sample)),
      flips,
    ),
  });
  return {
    recipe,
    check: (required, ...cases) => checkLimits(required, limitedSlices(required, baseline), { baseline, cases }),
  };
}

test('a rate passes or fails only by its whole interval', () => {
  const outcome = (flips, total) => judgeRate({ flips: rate(flips, total), valid: ALL_VALID }, 0.1).outcome;
  expect([outcome(0, 10), outcome(0, 40), outcome(9, 100), outcome(30, 100)]).toEqual([
    'inconclusive',
    'pass',
    'inconclusive',
    'fail',
  ]);
  expect(overallOutcome([])).toBe('inconclusive');
});

test('1 flip in 72, with 3 of 90 changes valid, is not measured', () => {
  expect(judgeRate({ flips: rate(1, 72), valid: rate(3, 90) }, 0.1)).toEqual({
    outcome: 'inconclusive',
    samplesNeeded: null,
  });
  expect(judgeRate({ flips: rate(30, 72), valid: rate(35, 90) }, 0.1).outcome).toBe('fail');
});

test('a model just past the limit passes at most one run in twenty', () => {
  for (const more of [{ samples: 100 }, { samples: 500, rejected: 0.08 }, { samples: 600, clusterSize: 10 }])
    expect(shareOf('pass', { rates: [0.101], limit: 0.1, ...more })).toBeLessThanOrEqual(0.05);
});

test('the samples that an inconclusive check asks for settle it about four times in five', () => {
  const { recipe, check } = world(100, { isWrong: (sample) => sample >= 90 });
  const [{ outcome, samplesNeeded }] = check(
    { maxFlipRate: 0.1 },
    recipe('a', (sample) => sample < 5),
  );
  expect(outcome).toBe('inconclusive');
  const settled = shareOf('pass', { samples: samplesNeeded, rates: [5 / 90], limit: 0.1 });
  expect(settled).toBeGreaterThan(0.68);
  expect(settled).toBeLessThan(0.9);
});

test('a pass has to cover every recipe, and the changes that the gate turned away', () => {
  const { recipe, check } = world(1000);
  const mild = recipe('mild', (sample) => sample < 10);
  expect(check({ maxFlipRate: 0.1 }, mild)[0].outcome).toBe('pass');
  expect(
    check(
      { maxFlipRate: 0.1 },
      mild,
      recipe('harsh', (sample) => sample < 300),
    ),
  ).toMatchObject([{ outcome: 'fail', deciding: { id: 'harsh' } }]);
  const hidden = recipe(
    'hidden',
    (sample) => sample < 300,
    (sample) => sample >= 300,
  );
  expect(check({ maxFlipRate: 0.1, minRobustAccuracy: 0.8 }, hidden)).toMatchObject([
    { outcome: 'inconclusive', measured: { value: 0 }, strict: { value: 0.3 }, validShare: 0.7, samplesNeeded: null },
    { outcome: 'inconclusive', measured: { value: 1 }, strict: { value: 0.7 } },
  ]);
  expect(check({ maxFlipRate: 0.1 })[0].outcome).toBe('inconclusive');
});

test('accuracies count the samples that were wrong already, and each flipped sample once', () => {
  const { recipe, check } = world(1000, { isWrong: (sample) => sample >= 900 });
  const cases = [recipe('a', (sample) => sample < 100), recipe('b', (sample) => sample >= 50 && sample < 200)];
  expect(check({ minCleanAccuracy: 0.85, minRobustAccuracy: 0.8 }, ...cases)).toMatchObject([
    { name: 'minCleanAccuracy', outcome: 'pass', measured: { count: 900, total: 1000 } },
    { name: 'minRobustAccuracy', outcome: 'fail', measured: { count: 700, total: 1000 } },
  ]);
});

test('a slice fails by itself while the whole passes', () => {
  const { recipe, check } = world(2000);
  const limits = { maxFlipRate: 0.1 };
  const required = { ...limits, eachGroup: limits, slices: [{ class: 'c1', where: { site: 'north' }, ...limits }] };
  const found = check(
    required,
    recipe('a', (sample) => sample < 200 && sample % 2 === 0),
  );
  expect(found.map(({ slice, outcome }) => [slice, outcome])).toEqual([
    [null, 'pass'],
    ['class c1 and site = north', 'pass'],
    ['site = north', 'fail'],
    ['site = south', 'pass'],
  ]);
  expect(() => check({ slices: [{ class: 'c7', ...limits }] })).toThrow(/"c7"/);
  expect(() => check({ slices: [{ where: { site: 'nort' }, ...limits }] })).toThrow(/Did you mean "north"/);
});

test('one flip in one of 200 tiny classes is no failure, and no pass', () => {
  const { recipe, check } = world(200, { classes: 200 });
  const found = check(
    { eachClass: { maxFlipRate: 0.1 } },
    recipe('a', (sample) => sample === 0),
  );
  expect(new Set(found.map(({ outcome }) => outcome))).toEqual(new Set(['inconclusive']));
});

test('the binomial tail', () => {
  expect(binomialTail(8, 10, 0.5)).toBeCloseTo(56 / 1024, 12);
  expect(binomialTail(2500, 5000, 0.5)).toBeCloseTo(0.5056, 4);
  expect([binomialTail(0, 5, 0.1), binomialTail(1, 5, 0)]).toEqual([1, 0]);
});
