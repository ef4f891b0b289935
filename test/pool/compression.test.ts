import { expect, test } from 'vitest';
import { meanOf, resultsOf, simulatedItems, thinned } from '../../bench/pool/simulated.js';
import { pickSuite, ratesOn, suiteError } from '../../collections/suite.js';
import { crossSubsets, evolveSubsets } from '../../core/search/subsets.js';
import { rootMeanSquare } from '../../core/statistics/algebra.js';
import { range, sum } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { Covariance } from '../../pool/compression/covariance.js';
import { estimateScores } from '../../pool/compression/estimate.js';
import { foldsOf } from '../../pool/compression/folds.js';
import { accuracyOf, compress } from '../../pool/compression/index.js';
import { scoreMatrixOf } from '../../pool/compression/matrix.js';
import { withoutRedundant, wordCosine, wordVector } from '../../pool/compression/redundancy.js';

const compressed = (rows, size, seed = 0) => compress(scoreMatrixOf(resultsOf(rows), size), { size, seed });

test('the filter drops copies, constants and reworded samples, down to the least that is asked for', () => {
  expect(wordCosine(wordVector('a b c'), wordVector('A b, d'))).toBeCloseTo(0.66667, 4);
  const covariance = new Covariance([
    [1, 1, 1, 1],
    [1, 1, 1, 1],
    [0, 0, 1, 1],
    [0, 0, 0, 1],
  ]);
  const none = [null, null, null, null];
  expect(withoutRedundant(covariance, none, 1)).toEqual([0, 2]);
  expect(withoutRedundant(covariance, ['two and two', 'x', 'Two and two?', 'y'], 1)).toEqual([0]);
  expect(withoutRedundant(covariance, none, 3)).toEqual([0, 2, 1]);
});

test('each greedy pick is the one that explains most of the full score', () => {
  const covariance = new Covariance(simulatedItems(25, 30, 0.4, new Random(1)).rows);
  const picks = covariance.greedy(range(30), 6);
  for (const [step, pick] of picks.entries()) {
    const before = picks.slice(0, step);
    const explained = range(30).map((j) => (before.includes(j) ? 0 : covariance.explained([...before, j]).variance));
    expect(explained[pick]).toBeCloseTo(Math.max(...explained), 10);
  }
});

test('the genetic search keeps the size and what both parents share, and finds a planted subset', () => {
  const random = new Random(2);
  const child = crossSubsets([1, 2, 3, 4], [3, 4, 5, 6], random);
  expect([new Set(child).size, child.includes(3), child.includes(4)]).toEqual([4, true, true]);
  const [best] = evolveSubsets({ seeds: [range(5)], candidates: range(30), fitness: sum, generations: 60, random });
  expect(best.subset).toEqual(range(5, 25));
});

test('twins stay in one fold', () => {
  const { rows } = simulatedItems(20, 100, 0, new Random(3));
  const folds = foldsOf([...rows, ...rows], 5, new Random(4));
  expect(folds.slice(20)).toEqual(folds.slice(0, 20));
  expect(new Set(folds).size).toBe(5);
});

test('the subset beats random ones, and its quoted error and interval hold for new models', () => {
  const { rows } = simulatedItems(300, 150, 0.7, new Random(5));
  const found = compressed(rows.slice(0, 100), 15);
  const places = found.items.map((name) => Number(name.slice(1)));
  const fresh = rows.slice(100);
  const { estimates } = estimateScores(
    found,
    resultsOf(fresh.map((row) => row.map((value, j) => (places.includes(j) ? value : null)))),
  );
  const truthOf = ({ model }) => meanOf(fresh[Number(model.slice(1))]);
  expect(new Set(found.items).size).toBe(15);
  expect(found.heldOut.rmse).toBeLessThan(found.heldOut.stages.random.rmse);
  expect(rootMeanSquare(estimates.map((each) => each.score - truthOf(each))) / found.heldOut.rmse).toBeCloseTo(1, 0.4);
  expect(
    meanOf(estimates.map((each) => Number(each.low <= truthOf(each) && truthOf(each) <= each.high))),
  ).toBeGreaterThan(0.9);
});

test('on pure noise, which any search can fit, it claims no skill', () => {
  const random = new Random(6);
  const rows = range(40).map(() => range(300).map(() => random.int(2)));
  expect(compressed(rows, 10).heldOut.rmse).toBeGreaterThan(0.9 * rootMeanSquare(rows.map((row) => meanOf(row) - 0.5)));
});

test('all samples predict exactly, gaps are allowed, and a seed repeats', () => {
  const random = new Random(7);
  const { rows } = simulatedItems(12, 20, 0.3, random);
  expect(compressed(rows, 20).heldOut.rmse).toBeLessThan(1e-6);
  const gaps = [...thinned(rows, () => 0.9, random), rows[0].map((value, j) => (j < 3 ? value : null))];
  expect(compressed(gaps, 5, 1)).toEqual(compressed(gaps, 5, 1));
  expect(compressed(gaps, 5)).toMatchObject({
    models: 12,
    warnings: [/Left out.*m12/, /only 12/].map((text) => expect.stringMatching(text)),
  });
  expect(() => compressed(rows, 21)).toThrow(/--size from 1 to 20/);
  expect(() => compressed(rows.slice(0, 3), 2)).toThrow(/at least 4 models/);
});

test('a rank counts as kept within 5% of the models', () => {
  expect(accuracyOf([1, 2, 3, 4], [1, 3, 2, 4]).rankKept).toBe(0.5);
});

test('a regression suite keeps the rates of the models that it saw, and beats random samples on others', () => {
  const random = new Random(8);
  const frailty = range(400).map(() => random.next());
  const labels = frailty.map(() => random.int(4));
  const models = range(4).map(() => {
    const right = frailty.map((frail) => Number(frail + 0.1 * random.normal() < 0.85));
    return {
      right,
      flipped: [0.3, 0.5, 0.7].map((edge) =>
        frailty.map((frail, i) => right[i] * Number(frail + 0.1 * random.normal() > edge)),
      ),
    };
  });
  const full = ratesOn(models[0], range(400));
  expect(
    rootMeanSquare(ratesOn(models[0], pickSuite(models, labels, 50, 0)).map((rate, i) => rate - full[i])),
  ).toBeLessThan(0.02);
  const { rmse, randomRmse } = suiteError(models, labels, 50, 0);
  expect(rmse).toBeLessThan(randomRmse);
  expect(suiteError(models.slice(0, 1), labels, 50, 0)).toBeNull();
});
