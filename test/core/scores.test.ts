import { expect, test } from 'vitest';
import { argmax, detectScoreKind, marginOf, toProbabilities } from '../../core/scores.js';

test.each<[string, number[], number[]]>([
  ['probabilities', [0.7, 0.3], [0.001, 0.998]],
  ['logits', [0.7, 0.3], [0.9, 0.8]],
  ['logits', [2, -1], [0.5, 0.5]],
  ['binary-probability', [0], [1]],
  ['binary-logit', [0.5], [-0.1]],
])('%s are told from the rows %j and %j', (kind, ...rows) => {
  expect(detectScoreKind(rows.map((row) => Float32Array.from(row)))).toBe(kind);
});

test('one logit is the odds of class 1', () => {
  expect([...toProbabilities(Float64Array.of(Math.log(3)), 'binary-logit')]).toEqual([
    expect.closeTo(0.25),
    expect.closeTo(0.75),
  ]);
});

test.each([1e30, Infinity])('a logit of %d is certainty', (logit) => {
  expect([...toProbabilities(Float32Array.of(0, logit, -Infinity), 'logits')]).toEqual([0, 1, 0]);
});

test('a tie goes to the first class, with no margin', () => {
  const tied = Float64Array.of(0.2, 0.4, 0.4);
  expect([argmax(tied), marginOf(tied), marginOf(Float64Array.of(0.25, 0.75))]).toEqual([1, 0, 0.5]);
});
