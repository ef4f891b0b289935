import { expect, test } from 'vitest';
import { judgeCandidate } from '../../../core/verdict/promotion.js';
import { toughnessOf } from '../../../core/verdict/toughness.js';

const around = (value: number) => ({ value, low: value - 0.02, high: value + 0.02 });
const differences = (robust: number, flips: number, clean = 0) => ({
  robustAccuracy: around(robust),
  freshFlipRate: around(flips),
  cleanAccuracy: around(clean),
});

test.each([
  [[0.1, -0.1], 'tougher'],
  [[0.1, -0.01], 'tougher'],
  [[0.01, -0.1], 'tougher'],
  [[0.01, -0.01], 'not tougher beyond noise'],
  [[0.1, 0.01], 'not tougher beyond noise'],
  [[0, 0], 'not tougher beyond noise'],
  [[0.1, 0.1], 'worse'],
  [[-0.1, -0.1], 'worse'],
  [[0.1, -0.1, -0.2], 'worse'],
])('differences of %j in robust accuracy, flips and clean accuracy are %s, for the gate too', (values, outcome) => {
  expect(toughnessOf(differences(...values))).toBe(outcome);
  expect(judgeCandidate({ differences: differences(...values), cleanDrop: 0.02, maxCleanDrop: 0.02 })).toEqual({
    passes: outcome === 'tougher',
    reason: expect.stringContaining(`the candidate is ${outcome}:`),
  });
});

test('the gate refuses a tougher candidate that has lost too much clean accuracy', () => {
  expect(judgeCandidate({ differences: differences(0.1, -0.1), cleanDrop: 0.03, maxCleanDrop: 0.02 })).toEqual({
    passes: false,
    reason: expect.stringMatching(/3.0 points below.*allows 2.0/),
  });
});
