import { expect, test } from 'vitest';
import { figuresOf, joinOutcomes, meanFlipRate, type Outcomes, queriesOf } from '../../../core/samples/outcomes.js';
import type { Baseline } from '../../../core/samples/target.js';
import { range } from '../../../core/util/arrays.js';

/** Ten samples of class 0, of which the first `wrong` are wrong when clean. */
const baseline = (wrong: number) =>
  ({ target: {}, labels: range(10).map(() => 0), predictions: range(10).map((n) => Number(n < wrong)) }) as Baseline;
const outcomes: Outcomes = {
  samples: range(10),
  fidelities: range(10).map(() => 0.9),
  predictions: [1, 0, 1, 2, 1, 1, 0, 0, 0, null],
};

test('with 2 of 10 wrong from the start, breaking 4 of the rest is 50% and leaves 40%', () => {
  expect(figuresOf(outcomes, baseline(2))).toMatchObject({
    cleanAccuracy: { value: 0.8 },
    flips: { value: 0.5 },
    accuracyUnderChange: { value: 0.4 },
    alreadyWrong: 2,
    valid: { value: 0.9 },
    meanFidelity: expect.closeTo(0.9),
  });
  expect(queriesOf(outcomes)).toBe(9);
});

test('a target that gets nothing right has no flip rate, and stays out of the mean', () => {
  expect(figuresOf(outcomes, baseline(10)).flips).toBeNull();
  expect(meanFlipRate([outcomes, outcomes, outcomes], [2, 6, 10].map(baseline))).toBe(0.25);
});

test('a stored judgement counts, whatever the prediction and the label are', () => {
  const clean = { ...baseline(10), passed: range(10).map((n) => n >= 2) };
  const judged = { ...outcomes, passed: [false, true, true, true, true, true, false, true, true, null] };
  expect(figuresOf(judged, clean).flips).toMatchObject({ count: 1, total: 8 });
  expect(figuresOf(joinOutcomes([judged, judged]), clean).flips).toMatchObject({ count: 2, total: 16 });
});
