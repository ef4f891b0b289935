import { describe, expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { regression } from '../../tasks/regression/index.js';

const within = (tolerance: number | string) => regression.settings.apply({ tolerance });
const target = { name: 'm' };

test.each([
  [0.1, 1, 1.1, true],
  [0.1, 1, 0.89, false],
  ['10%', -200, -181, true],
  ['10%', -200, -221, false],
  ['10%', 0, 0, true],
  ['10%', 0, 1e-9, false],
  [1e9, 1, Number.NaN, false],
  [1e9, 1, Infinity, false],
])('within %s of %d, the answer %d passes: %s', (tolerance, truth, answer, passed) => {
  expect(within(tolerance).judge(answer, truth).passed).toBe(passed);
});

test('the margin is below 0 just where a sample fails, and falls as the error grows', () => {
  const random = new Random('margins');
  const judged = range(500)
    .map(() => random.between(0, 4))
    .sort((a, b) => a - b)
    .map((error) => within(2).judge(10 + error, 10));
  expect(judged.map(({ margin }) => margin >= 0)).toEqual(judged.map(({ passed }) => passed));
  expect(judged.map(({ margin }) => margin)).toEqual(judged.map(({ margin }) => margin).sort((a, b) => b - a));
});

test('the metrics of a change have its error, its bias and its shifts, and count NaN apart', () => {
  const results = { target, labels: [0, 2, 4, 9], predictions: [1, 2, 7, 'NaN'] };
  const { rmse, r2, ...others } = regression.metrics(results, [0, 2, 2, 9]);
  expect(others).toEqual({ mae: 4 / 3, bias: 4 / 3, meanShift: 2, worstShift: 5, unanswered: 0.25 });
  expect([rmse ** 2, r2]).toEqual([expect.closeTo(10 / 3), expect.closeTo(1 - 10 / 8)]);
  expect(Object.keys(regression.metrics({ ...results, target: { unlabelled: true } }))).toEqual(['unanswered']);
});

describe('a model that is no better than the mean', () => {
  const labels = range(300).map((n) => 100_000 + 1000 * n);
  const check = (answer: (label: number, n: number) => number, minAccuracy?: number) => () =>
    regression.checks.accuracy({ target, labels, predictions: labels.map(answer) }, { minAccuracy });

  test.each<[(label: number, n: number) => number, RegExp]>([
    [(label) => Math.log(label), /predict their logarithm\./],
    [(label) => Math.log10(label), /base 10/],
    [(label) => (label - 250_000) / 87_000, /standardised/],
    [(label) => label / 100_000, /in units of 100,000/],
    [(_, n) => labels[(n * 37) % 300], /hardly go with the labels/],
    [() => 5, /answers 5 for every one/],
  ])('is stopped with the likely cause (%#)', (answer, message) => expect(check(answer)).toThrow(message));

  test('does not include a good one with one wild answer, or one that the user vouches for', () => {
    expect(check((label, n) => (n === 0 ? 1e7 : label))).not.toThrow();
    expect(check(Math.log, 0)).not.toThrow();
  });
});
