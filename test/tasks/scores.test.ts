import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SCORE_KINDS } from '../../core/config/schema.js';
import { argmax, NO_ANSWER } from '../../core/samples/scores.js';
import { detectScoreKind, logOddsOf, marginOf, predictionName, toProbabilities } from '../../tasks/scores.js';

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

test('a row with NaN anywhere has no answer, whatever its kind', () => {
  const rows = fc.array(fc.float({ noNaN: true }), { maxLength: 5 });
  fc.assert(
    fc.property(rows, fc.nat(), fc.constantFrom(...SCORE_KINDS), (values, place, kind) => {
      const scores = kind.startsWith('binary') ? [] : values;
      const row = toProbabilities(
        Float32Array.from(scores.toSpliced(place % (scores.length + 1), 0, Number.NaN)),
        kind,
      );
      expect([argmax(row), marginOf(row)]).toEqual([NO_ANSWER, 0]);
      expect(logOddsOf(row, 0)).toBeLessThan(0);
    }),
    { seed: 1 },
  );
  expect(predictionName(['cat'], NO_ANSWER)).toBe('no answer (NaN)');
});

test('a row with NaN does not make probabilities look like logits', () => {
  expect(detectScoreKind([Float32Array.of(Number.NaN, 0), Float32Array.of(0.3, 0.7)])).toBe('probabilities');
});
