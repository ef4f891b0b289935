import { expect, test } from 'vitest';
import { groupMetrics } from '../../../core/statistics/fairness.js';
import { type GroupRate, spreadOf } from '../../../core/statistics/gaps.js';
import { type Estimate, type Rate, rate } from '../../../core/statistics/index.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';

const near = (value: number): number => expect.closeTo(value, 4);

function metricsOf(
  truth: number[] | null,
  predictions: number[],
  groups: string[],
  positive: number | null,
  clusters?,
) {
  const arePositive = (classes) => (positive === null ? undefined : classes?.map((each) => each === positive));
  const passed = truth?.map((label, i) => label === predictions[i]);
  return groupMetrics(
    { passed, predictedPositive: arePositive(predictions), trulyPositive: arePositive(truth) },
    groups,
    clusters,
  );
}

const TRUTH = [1, 1, 0, 0, 1, 1, 0, 0];
const GROUPS = [...'aaaabbbb'];

test('the gaps and the worst accuracy have their check values', () => {
  const metrics = metricsOf(TRUTH, [1, 1, 1, 0, 1, 0, 0, 0], GROUPS, 1);
  expect(metrics).toMatchObject({ demographicParity: 0.5, equalisedOdds: 0.5 });
  expect(metrics.groups.find(({ name }) => name === metrics.worst)?.accuracy?.value).toBe(0.75);
});

test('equalised odds is the larger of the two ranges', () => {
  expect(metricsOf(TRUTH, [1, 1, 1, 1, 1, 0, 0, 0], GROUPS, 1).equalisedOdds).toBe(1);
  expect(metricsOf(TRUTH, [1, 1, 1, 0, 0, 0, 0, 0], GROUPS, 1)).toMatchObject({ equalisedOdds: 1, worst: 'b' });
});

test('a group without positives has no true positive rate, and opens no gap', () => {
  const metrics = metricsOf([1, 0, 0, 0], [1, 0, 0, 0], [...'aabb'], 1);
  expect(metrics.groups[1].truePositiveRate).toBeNull();
  expect(metrics.equalisedOdds).toBe(0);
});

test('one group, or no positive class, leaves the gaps undefined', () => {
  const undefinedGaps = { demographicParity: null, equalisedOdds: null };
  expect(metricsOf([1, 0], [1, 1], ['a', 'a'], 1)).toMatchObject(undefinedGaps);
  expect(metricsOf([2, 1], [2, 0], ['a', 'b'], null)).toMatchObject({ ...undefinedGaps, worst: 'b' });
});

const group = (name: string, count: number, total: number): GroupRate => ({ name, rate: rate(count, total) as Rate });

test("two groups' gap has Newcombe's interval, as in his example of 56/70 against 48/80", () => {
  const spread = spreadOf([group('a', 56, 70), group('b', 48, 80)]);
  expect(spread?.range).toEqual({ value: near(0.2), low: near(0.0524), high: near(0.3339) });
  expect(spread?.ratio?.value).toBeCloseTo(0.75, 12);
  expect(spread?.supported).toMatchObject({ lower: { name: 'b' }, higher: { name: 'a' } });
});

test('a gap that rests on four positives has a wide interval, and a surer one is named', () => {
  const [large, few] = [[group('a', 600, 1000), group('b', 450, 1000)], group('few', 1, 4)] as const;
  const spread = spreadOf([...large, few]);
  expect(spread?.range.value).toBeCloseTo(0.35, 12);
  expect(spread?.range.high).toBeGreaterThan(0.55);
  expect(spread?.supported?.lower.name).toBe('b');
  expect(spreadOf([large[0], few])).toMatchObject({ range: { low: 0 }, ratio: { high: 1 }, supported: null });
});

test.each([0, 0.2])('among eight groups, the intervals cover a true range of %f', (gap) => {
  const random = new Random('gaps', gap);
  const covered = range(300).filter(() => {
    const groups = range(8).map((i) => {
      const [size, chance] = [20 + 30 * i, i === 3 ? 0.3 + gap : 0.3];
      return group(`${i}`, range(size).filter(() => random.chance(chance)).length, size);
    });
    const spread = spreadOf(groups);
    const holds = (estimate: Estimate | null | undefined, truth: number): boolean =>
      !!estimate && estimate.low <= truth && truth <= estimate.high;
    return holds(spread?.range, gap) && holds(spread?.ratio, 0.3 / (0.3 + gap));
  });
  expect(covered.length / 300).toBeGreaterThan(0.93);
});

test('a gap between a few clusters is not supported', () => {
  const samples = range(200);
  const predictions = samples.map((i) => Number(i < 50));
  const groups = samples.map((i) => (i < 100 ? 'a' : 'b'));
  const clusters = samples.map((i) => Math.floor(i / 50));
  expect(metricsOf(null, predictions, groups, 1).supported.map(({ figure }) => figure)).toEqual(['positiveRate']);
  expect(metricsOf(null, predictions, groups, 1, clusters).supported).toEqual([]);
});

test('where no group has an error, none is the worst', () => {
  expect(metricsOf(TRUTH, TRUTH, GROUPS, 1).worst).toBeNull();
});
