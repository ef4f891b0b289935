import { describe, expect, test } from 'vitest';
import {
  meanOf,
  naive,
  resultsOf,
  simulatedItems,
  simulatedOrders,
  simulatedVotes,
  strengthsOf,
  thinned,
} from '../../bench/pool/simulated.js';
import { rootMeanSquare } from '../../core/statistics/algebra.js';
import { kendallTau } from '../../core/statistics/index.js';
import { range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';
import { OuterSum } from '../../pool/math/outer-sum.js';
import { rankModels } from '../../pool/ranking/index.js';
import { listwiseLikelihood, pairwiseLikelihood } from '../../pool/ranking/likelihoods.js';
import { METHODS } from '../../pool/ranking/methods.js';
import { nextSamples } from '../../pool/ranking/next.js';
import { ordersOf } from '../../pool/ranking/orders.js';
import { plackettLuce } from '../../pool/ranking/plackett-luce.js';
import { ResultsBuilder } from '../../pool/results/builder.js';
import { debias, flipChance, randomise } from '../../pool/results/privacy.js';

const near = (values: number[]) => values.map((value) => expect.closeTo(value, 4));
const strengths = (results, penalty?) => plackettLuce(results, undefined, penalty).map(({ value }) => value);
const placeOf = ({ model }) => Number(model.slice(1));
const tauOf = (results, truth, method?) => {
  const { ranking } = rankModels(results, method);
  return kendallTau(
    ranking.map((row) => truth[placeOf(row)]),
    ranking.map(({ score }) => score),
  );
};

function votesOf(outcomes: number[], epsilonOf = (_: number): number | null => null) {
  const builder = new ResultsBuilder();
  const [sample, left, right] = [builder.sample('s', 's'), builder.model('A'), builder.model('B')];
  for (const [i, outcome] of outcomes.entries())
    builder.vote({ sample, left, right, outcome, voter: null, epsilon: epsilonOf(i) });
  return builder.build();
}

test("Kendall's tau-b allows for ties", () => {
  expect(kendallTau([1, 2, 2, 4], [1, 3, 2, 4])).toBeCloseTo(0.91287, 4);
  expect(kendallTau([1, 1], [1, 2])).toBeNull();
});

describe('Plackett-Luce', () => {
  test('it gives the known strengths for orders, records and ties', () => {
    const orders = resultsOf([
      [3, 2, 2, null],
      [2, 3, null, 1],
      [1, 1, 1, 2],
    ]);
    expect(strengths(orders)).toEqual(near([0.83263, 0.0509, -0.88353]));
    expect(strengths(votesOf([1, 1, 1, 0]), 1e-9)).toEqual(near([0.54931, -0.54931]));
    expect(strengths(votesOf([1, 1, 1, 0, 0.5]), 1e-9)).toEqual(near([0.42365, -0.42365]));
    expect(
      strengths(
        resultsOf([
          [1, 1, 1, 0, 1],
          [0, 0, 0, 1, 1],
        ]),
        1e-9,
      ),
    ).toEqual(near([0.42365, -0.42365]));
    expect(strengths(votesOf([1, 1, 1]))).toEqual(near([1.47947, -1.47947]));
  });

  test('on many independent votes the interval is that of the inverse Hessian', () => {
    const [{ value, high }] = plackettLuce(votesOf(range(400).map((i) => Number(i % 4 > 0))), undefined, 1e-6);
    expect((2 * (high - value)) / 1.959964).toBeCloseTo(0.11547, 3);
  });

  test('samples that most models took take a quicker path to the same spread', () => {
    const random = new Random(8);
    const rows = thinned(simulatedOrders(strengthsOf(5, random), 40, random), () => 0.8, random);
    for (const own of [rows, rows.map((row) => row.map((value) => value && Math.round(value)))]) {
      const results = resultsOf(own);
      const scatterAmong = (size) => {
        const [orders, matrix] = [ordersOf(results), new Float64Array(size * size)];
        const products = new OuterSum(matrix, size);
        const theta = Float64Array.from(range(size), (i) => i / 5);
        (orders.hasTies ? pairwiseLikelihood : listwiseLikelihood)(results.cells, orders, size).scatter(
          theta,
          products,
        );
        products.flush();
        return range(5).flatMap((i) => range(i + 1).map((k) => matrix[i * size + k]));
      };
      expect(scatterAmong(5)).toEqual(near(scatterAmong(20)));
    }
  });

  test('an unbeaten model gets a warning', () => {
    expect(rankModels(votesOf([1, 1, 1])).warnings.join()).toMatch(/never lose/);
    expect(rankModels(votesOf([1, 1, 0.5])).warnings.join()).not.toMatch(/never lose/);
  });
});

describe('every method', () => {
  const random = new Random(1);
  const rows = thinned(simulatedItems(12, 150, 0.3, random).rows, () => 0.7, random);

  test.each(METHODS)('%s follows the direction of the results, and holds its score in its interval', (method) => {
    const { ranking } = rankModels(resultsOf(rows), method);
    const errors = resultsOf(rows.map((row) => row.map((value) => (value === null ? null : 1 - value))));
    errors.scales.set('matrix', { lowerIsBetter: true, levels: null, metric: null });
    expect(rankModels(errors, method).ranking.map(placeOf)).toEqual(ranking.map(placeOf));
    expect(ranking.map(({ score }) => score)).toEqual(ranking.map(({ score }) => score).sort((a, b) => b - a));
    for (const { low, score, high, rankLow, rank, rankHigh } of ranking) {
      expect(low < score && score < high && rankLow <= rank && rank <= rankHigh).toBe(true);
    }
  });

  test.each(METHODS)('%s gives finite figures for constant and tiny inputs', (method) => {
    for (const tiny of [
      [[1], [0]],
      [
        [0, 0],
        [0, 0],
      ],
      [
        [1, 1, null],
        [null, 1, 1],
      ],
      [
        [0.5, 0.5],
        [0.5, 0.5],
      ],
      [
        [1e9, -3],
        [7, 7],
      ],
    ]) {
      const figures = rankModels(resultsOf(tiny), method).ranking.flatMap(({ score, low, high }) => [score, low, high]);
      expect(figures.map(Number.isFinite)).toEqual(range(6).map(() => true));
    }
  });

  test.each(METHODS.filter((method) => method !== 'elo'))('%s does not depend on the order of the input', (method) => {
    const scores = (own) => rankModels(resultsOf(own), method).ranking.map(({ score }) => score);
    expect(scores(rows.map((row) => row.toReversed()).toReversed())).toEqual(near(scores(rows)));
  });
});

test('on a complete matrix the default score is the mean, and equal models share a rank', () => {
  const { ranking, method } = rankModels(
    resultsOf([
      [1, 0, 1, 0],
      [1, 1, 1, 0],
      [0, 1, 0, 1],
    ]),
  );
  expect(method).toBe('irt');
  expect(ranking.map(({ model, score, rank }) => [model, score, rank])).toEqual([
    ['m1', 0.75, 1],
    ['m0', 0.5, 2],
    ['m2', 0.5, 2],
  ]);
});

test('models that share no samples, even through others, are not comparable', () => {
  const _ = null;
  const rows = [
    [1, _, _, _],
    [0, 1, _, _],
    [_, 0, _, _],
    [_, _, 1, _],
    [_, _, 0, _],
    [_, _, _, 1],
  ];
  const { ranking, groups, notComparable, warnings } = rankModels(resultsOf(rows));
  expect(ranking.map(({ model, group, rank }) => `${model} ${group} ${rank}`)).toEqual([
    'm0 1 1',
    'm1 1 2',
    'm2 1 3',
    'm3 2 1',
    'm4 2 2',
  ]);
  expect([groups, notComparable]).toEqual([2, ['m5']]);
  expect(warnings.join()).toMatch(/not comparable/);
});

test('giving the strong models the hard samples defeats the mean, and not the default', () => {
  const random = new Random(2);
  const { rows, truth } = simulatedItems(60, 400, 0.3, random);
  const isHard = rows[0].map((_, j) => meanOf(rows.map((row) => row[j])) < 0.5);
  const results = resultsOf(thinned(rows, (i, j) => (truth[i] > 0.5 === isHard[j] ? 0.4 : 0.02), random));
  expect(tauOf(results, truth, 'mean')).toBeLessThan(0.4);
  expect(tauOf(results, truth)).toBeGreaterThan(0.75);
});

test('two benchmarks that one model links are put on one scale', () => {
  const { rows, truth } = simulatedItems(41, 600, 0, new Random(3));
  const isHard = rows[0].map((_, j) => meanOf(rows.map((row) => row[j])) < 0.5);
  const bridged = rows.map((row, i) => row.map((value, j) => (i === 0 || truth[i] > 0.5 === isHard[j] ? value : null)));
  const { ranking } = rankModels(resultsOf(bridged));
  expect(rootMeanSquare(ranking.map((row) => row.score - truth[placeOf(row)]))).toBeLessThan(0.04);
});

test('95% intervals cover the truth about that often', () => {
  const simulations = [
    (random) => {
      const { rows, truth } = simulatedItems(40, 200, 0.4, random);
      return { results: resultsOf(thinned(rows, () => 0.25, random)), truth };
    },
    (random, truth = strengthsOf(40, random)) => ({
      results: resultsOf(thinned(simulatedOrders(truth, 150, random), () => 0.3, random)),
      truth,
    }),
    (random, truth = strengthsOf(40, random)) => ({ results: simulatedVotes(truth, 4000, 2, random), truth }),
  ];
  for (const simulate of simulations) {
    const hits = range(8).flatMap((seed) => {
      const { results, truth } = simulate(new Random(seed));
      return rankModels(results).ranking.map((row) =>
        Number(row.low <= truth[placeOf(row)] && truth[placeOf(row)] <= row.high),
      );
    });
    expect(meanOf(hits)).toBeGreaterThan(0.9);
    expect(meanOf(hits)).toBeLessThan(0.99);
  }
});

test('the next samples are untaken, and harder for a strong model than for a weak one', () => {
  const { rows, truth } = simulatedItems(60, 300, 0.3, new Random(4));
  const ends = [Math.max(...truth), Math.min(...truth)].map((score) => truth.indexOf(score));
  const results = resultsOf(rows.map((row, i) => row.map((value, j) => (ends.includes(i) && j >= 40 ? null : value))));
  const [strong, weak] = ends.map((i) =>
    nextSamples(results, `m${i}`, 20).samples.map(({ name }) => Number(name.slice(1))),
  );
  const ease = (samples) => meanOf(samples.flatMap((j) => rows.map((row) => row[j])));
  expect(Math.min(...strong, ...weak)).toBeGreaterThanOrEqual(40);
  expect(ease(strong)).toBeLessThan(ease(weak) - 0.25);
  expect(nextSamples(results, 'new', 500)).toMatchObject({ results: 0, samples: { length: 300 } });
});

describe('private votes', () => {
  const epsilon = Math.log(3);

  test('they are debiased and weighted by their own epsilon', () => {
    expect([1, 0].map((outcome) => debias({ outcome, epsilon }))).toEqual(
      near([1.5, -0.5]).map((wins) => ({ wins, weight: expect.closeTo(0.25) })),
    );
    const sixty = votesOf(
      range(100).map((i) => Number(i < 60)),
      () => epsilon,
    );
    expect([sixty, naive(sixty)].map((results) => 2 * strengths(results, 1e-9)[0])).toEqual(near([0.8473, 0.40547]));
    const gap =
      2 *
      strengths(
        votesOf([1, 0], (i) => (i + 1) * epsilon),
        1e-9,
      )[0];
    expect(1 / (1 + Math.exp(-gap))).toBeCloseTo(0.33146, 4);
  });

  test('no answer, a tie included, makes a report more than e^epsilon times as likely as another does', () => {
    const random = new Random(5);
    const shares = [1, 0.5, 0].map((outcome) =>
      meanOf(range(20_000).map(() => randomise(outcome, epsilon, () => random.next()))),
    );
    expect(flipChance(epsilon)).toBeCloseTo(0.25);
    for (const [i, share] of [0.75, 0.5, 0.25].entries()) expect(Math.abs(shares[i] - share)).toBeLessThan(0.01);
  });

  test('more votes bring the debiased estimate to the truth, and not the naive one', () => {
    const truth = strengthsOf(8, new Random(6));
    const results = simulatedVotes(truth, 40_000, 1, new Random(7));
    const [debiased, plain] = [results, naive(results)].map((each) =>
      rootMeanSquare(strengths(each).map((value, i) => value - truth[i])),
    );
    expect(debiased).toBeLessThan(0.1);
    expect(plain).toBeGreaterThan(0.3);
  });
});
