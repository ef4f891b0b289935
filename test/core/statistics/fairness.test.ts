import { expect, test } from 'vitest';
import { groupMetrics } from '../../../core/statistics/fairness.js';

const TRUTH = [1, 1, 0, 0, 1, 1, 0, 0];
const GROUPS = [...'aaaabbbb'];

test('the gaps and the worst accuracy have their check values', () => {
  const metrics = groupMetrics(TRUTH, [1, 1, 1, 0, 1, 0, 0, 0], GROUPS, 1);
  expect(metrics).toMatchObject({ demographicParity: 0.5, equalisedOdds: 0.5 });
  expect(metrics.groups.find(({ name }) => name === metrics.worst)?.accuracy?.value).toBe(0.75);
});

test('equalised odds is the larger of the two ranges', () => {
  expect(groupMetrics(TRUTH, [1, 1, 1, 1, 1, 0, 0, 0], GROUPS, 1).equalisedOdds).toBe(1);
  expect(groupMetrics(TRUTH, [1, 1, 1, 0, 0, 0, 0, 0], GROUPS, 1)).toMatchObject({ equalisedOdds: 1, worst: 'b' });
});

test('a group without positives has no true positive rate, and opens no gap', () => {
  const metrics = groupMetrics([1, 0, 0, 0], [1, 0, 0, 0], [...'aabb'], 1);
  expect(metrics.groups[1].truePositiveRate).toBeNull();
  expect(metrics.equalisedOdds).toBe(0);
});

test('one group, or no positive class, leaves the gaps undefined', () => {
  const undefinedGaps = { demographicParity: null, equalisedOdds: null };
  expect(groupMetrics([1, 0], [1, 1], ['a', 'a'], 1)).toMatchObject(undefinedGaps);
  expect(groupMetrics([2, 1], [2, 0], ['a', 'b'], null)).toMatchObject({ ...undefinedGaps, worst: 'b' });
});
