import { expect, test } from 'vitest';
import { judgeCandidate } from '../../../core/verdict/promotion.js';

test.each([
  ['is tougher beyond noise', [-0.1, -0.15, -0.05], 0.02, true, /fell by 10.0 points/],
  [
    'is tougher within noise',
    [-0.1, -0.2, 0],
    0,
    false,
    /on the search split, and a promotion needs the whole interval below zero/,
  ],
  ['is the same', [0, 0, 0], 0, false, /did not change/],
  ['is weaker', [0.1, 0.05, 0.15], 0, false, /rose by 10.0 points/],
  ['is tougher but less accurate', [-0.1, -0.15, -0.05], 0.03, false, /3.0 points below.*allows 2.0/],
])('the gate judges a candidate that %s', (_, [value, low, high], cleanDrop, passes, reason) => {
  expect(judgeCandidate({ flipDifference: { value, low, high }, cleanDrop, maxCleanDrop: 0.02 })).toEqual({
    passes,
    reason: expect.stringMatching(reason),
  });
});
