import { expect, test } from 'vitest';
import { flipCount } from '../../core/samples/parts.js';
import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { multiLabel } from '../../tasks/multi-label/index.js';

const target = { name: 'm', classNames: ['a', 'b', 'c'] };
const predictAll = (scores: number[][]) => scores.map((row) => multiLabel.predict(Float64Array.from(row)));

function flips(labels: number[], clean: number[], changed: number[], task = multiLabel) {
  const [before, after] = [clean, changed].map((scores) => Float64Array.from(scores));
  const expected = task.parts.expect({ labels }, task.predict(before));
  return flipCount(task.judge(before, { labels }).parts, task.judge(after, expected).parts);
}

test.each([
  ['a lost label', [0, 1], [0.9, 0.9, 0], [0.9, 0.4, 0], [1, 2]],
  ['a new false alarm', [0], [0.9, 0, 0], [0.9, 0.6, 0], [1, 2]],
  ['one on a sample without labels', [], [0, 0, 0], [0, 0, 0.5], [1, 1]],
  ['not a miss or a false alarm of the clean sample', [0, 1], [0.9, 0.1, 0.9], [0.9, 0.1, 0.9], [0, 1]],
  ['NaN', [0], [0.9, 0, 0], [Number.NaN, Number.NaN, Number.NaN], [1, 1]],
])('a flip is %s', (_, labels, clean, changed, count) => expect(flips(labels, clean, changed)).toEqual(count));

test('each label has its own threshold, and one that the data says nothing of does not count', () => {
  const task = multiLabel.settings.apply({ threshold: [0.8, 0.2, 0.5], unjudged: [2] });
  expect(flips([0], [0.9, 0.1, 0], [0.7, 0.3, 1], task)).toEqual([2, 2]);
});

test("the metrics are scikit-learn's, with tied scores and a label that never occurs", () => {
  const labels = [[0], [0, 1], [], [1], [0]].map((each) => ({ labels: each }));
  const predictions = predictAll([
    [0.9, 0.2, 0.1],
    [0.4, 0.6, 0.7],
    [0.4, 0.6, 0.1],
    [0.1, 0.1, 0.1],
    [0.8, 0.3, 0.2],
  ]);
  const figures = { microF1: 0.6, macroF1: 0.43333, hammingLoss: 0.26667, exactMatch: 0.4, macroAp: 0.45556 };
  const metrics = multiLabel.metrics({ target, labels, predictions });
  for (const [name, value] of Object.entries(figures)) expect(metrics[name], name).toBeCloseTo(value, 4);
  expect(multiLabel.byClass({ target, labels, predictions })).toMatchObject([
    { name: 'a', count: 3, metrics: { f1: 0.8 } },
    { name: 'b', count: 2, metrics: { f1: 0.5 } },
  ]);
});

test('outputs in another order than the labels stop the run, or where some are right, give a warning', () => {
  const random = new Random('order');
  const flags = range(300).map(() => range(3).map(() => Number(random.chance(0.4))));
  const labels = flags.map((row) => ({ labels: range(3).filter((label) => row[label]) }));
  const check = (order: number[]) =>
    multiLabel.checks.accuracy(
      { target, labels, predictions: predictAll(flags.map((row) => order.map((i) => row[i]))) },
      {},
    );
  expect(() => check([1, 2, 0])).toThrow(/near chance.*a -> output 2, b -> output 0/);
  expect(check([1, 0, 2])).toMatch(/a -> output 1, b -> output 0/);
  expect(check([0, 1, 2])).toBeNull();
});
