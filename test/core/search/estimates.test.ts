import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fitsOperators } from '../../../core/recipes/recipe.js';
import type { Candidate } from '../../../core/search/candidate.js';
import { fromRelatives, treeDistance, withEstimates } from '../../../core/search/racing/phylogeny.js';
import { aimOf, blockScoresOf, softnessOf } from '../../../core/search/racing/smooth-score.js';
import { collectivesOf, weakestOf } from '../../../core/search/selection/collectives.js';
import { randomRecipe } from '../../../core/search/variation/genome.js';
import { Mutator } from '../../../core/search/variation/mutator.js';
import { OperatorPriors } from '../../../core/search/variation/operator-stats.js';
import { isTrusted, Surrogate, updateSurrogateData } from '../../../core/search/variation/surrogate.js';
import { kendallTau } from '../../../core/statistics/kendall.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { candidate, harmOf, OPERATORS, search, spaceWith, step } from './landscape.js';

const space = spaceWith({ firstSamples: 8 });
const { state } = search(spaceWith({ generations: 4 }));
const priors = new OperatorPriors(state.operatorStats, OPERATORS);

describe('smooth scores', () => {
  const scoreOf = (margin: number | null, loss: number | null): number | null =>
    blockScoresOf({ losses: [loss], margins: [[margin]] }, 2, space, { steps: [] }).scores[0][0];

  test('a nearer miss scores higher, and an invalid or unselected sample scores nothing', () => {
    expect([scoreOf(8, 0.1), scoreOf(0, 0.1), scoreOf(-8, 0.1)]).toEqual(
      [0.018, 0.5, 0.982].map((x) => expect.closeTo(x, 3)),
    );
    expect([scoreOf(null, 0.9), scoreOf(null, null), scoreOf(null, 0)]).toEqual([0, 0, 0]);
  });

  test("they follow the model's own scale of confidence", () => {
    const softness = (scale: number) => softnessOf([{ losses: [], margins: [[-scale, 2 * scale, 3 * scale, null]] }]);
    expect(softness(10)).toBeCloseTo(10 * (softness(1) ?? 0));
    expect(softnessOf([{ losses: [0.5], margins: [[null]] }])).toBeNull();
  });

  test('a child aims lower on samples that lose less than its parent usually does', () => {
    const losses = [...range(8).map(() => 0.1), ...range(8).map(() => 0.3)];
    const parent = {
      ...candidate('a', []),
      blocks: blockScoresOf({ losses, margins: [losses] }, 1, space, { steps: [] }),
    };
    expect([aimOf(parent, 0, 0, space), aimOf(parent, 8, 0, space), aimOf(parent, 8, 1, space)]).toEqual(
      [0.1, 0.3, 0.2].map((aim) => expect.closeTo(aim, 4)),
    );
  });
});

describe('phylogeny', () => {
  const traced = (id: string, ancestors: string[], scores: (number | null)[][], start = 0): Candidate => ({
    ...candidate(id, [], { samples: 8 * scores.length }),
    ancestors,
    start,
    blocks: { scores, losses: [], moments: [] },
  });

  test('0.8 at one edge and 0.4 at three give 0.66667; only the three nearest count, and none beyond four', () => {
    const at = (...pairs: number[][]) => fromRelatives(pairs.map(([distance, value]) => ({ distance, value })));
    expect(at([1, 0.8], [3, 0.4], [5, 9])).toBeCloseTo(0.66667, 4);
    expect(at([4, 9], [1, 0.5], [2, 0.5], [3, 0.5])).toBeCloseTo(0.5);
    expect(at([5, 0.5])).toBeNull();
  });

  test('distance counts the edges of the family tree', () => {
    const me = traced('me', ['parent', 'root'], []);
    const others = [
      ['parent', 'root'],
      ['sibling', 'parent', 'root'],
      ['cousin', 'aunt', 'root'],
      ['child', 'me'],
      ['stranger'],
    ];
    expect(others.map(([id, ...line]) => treeDistance(me, traced(id, line, [])))).toEqual([1, 2, 4, 1, Infinity]);
  });

  test('a child that beats its parent on hard samples, or on the tougher target, is expected to beat it on all', () => {
    const estimates = (phylogeny: boolean, ...candidates: Candidate[]) =>
      withEstimates(candidates, spaceWith({ firstSamples: 8, phylogeny })).map(({ estimate }) => estimate);
    const [parent, child] = [traced('p', [], [[0.6], [0.2], [0.7]]), traced('c', ['p'], [[0.4]], 8)];
    // Its lead of 0.2 on 8 samples weighs as much as the expectation of 0.92 × 0.5.
    expect(estimates(true, parent, child)).toEqual([0.5, 0.58]);
    expect(estimates(false, parent, child)).toEqual([0.5, 0.55]);
    const onTwo = traced(
      'p',
      [],
      range(3).map(() => [0.7, 0.3]),
    );
    expect(estimates(true, onTwo, traced('c', ['p'], [[null, 0.5]]))).toEqual([0.5, 0.58]);
  });
});

describe('the surrogate', () => {
  const random = new Random('surrogate');
  const draw = (count: number) => range(count).map(() => randomRecipe(OPERATORS.slice(0, 4), 2, random));

  test('it ranks recipes that it has not seen, and is surer of those that it has', () => {
    const observations = draw(120).map((recipe, i) => ({
      id: `${i}`,
      ...recipe,
      value: harmOf(recipe),
      evidence: 400,
    }));
    const surrogate = new Surrogate({ observations, skill: null }, priors);
    const unseen = draw(60);
    expect(
      kendallTau(
        unseen.map(({ steps }) => surrogate.predict(steps).mean),
        unseen.map(harmOf),
      ),
    ).toBeGreaterThan(0.5);
    const { deviation } = surrogate.predict(observations[0].steps);
    expect(deviation).toBeLessThan(surrogate.predict([step('weather2')]).deviation / 2);
  });

  test('it loses trust while its forecasts are wrong, and regains it', () => {
    const predicted = (sign: number) =>
      range(10).map((i) => ({ ...candidate(`${i}`, [step('blur0')]), estimate: i / 10, forecast: sign * i }));
    const newcomers = new Set(range(10).map(String));
    let surrogateData = updateSurrogateData({ observations: [], skill: null }, predicted(-1), newcomers);
    expect(isTrusted(surrogateData)).toBe(false);
    for (const _ of range(2)) surrogateData = updateSurrogateData(surrogateData, predicted(1), newcomers);
    expect(isTrusted(surrogateData)).toBe(true);
  });
});

describe('collectives', () => {
  test('of the means 0.5, 0.2, 0.4 and 0.6, the second is erased', () => {
    expect(weakestOf([[0.5], [0.1, 0.3], [0.4], [0.6]])).toBe(1);
  });

  test('four families share the population, and every fifth generation one loses its place until the next', () => {
    const counts: number[] = [];
    search(spaceWith({ generations: 6, collectives: true }), (told) => {
      const members = told.candidates.filter(({ id }) => told.population.includes(id));
      counts.push(collectivesOf(members, new OperatorPriors(told.operatorStats, OPERATORS)).length);
      return told;
    });
    expect(counts).toEqual([4, 4, 4, 4, 3, 4]);
  });
});

test('any chain of mutations and crossovers keeps a recipe within its operators and its length', () => {
  fc.assert(
    fc.property(fc.nat(), fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 12 }), (seed, maxLength, count) => {
      const [random, operators] = [new Random(seed), OPERATORS.slice(0, count)];
      const mutator = new Mutator(new OperatorPriors(state.operatorStats, operators), maxLength, random);
      let { steps } = randomRecipe(operators, maxLength, random);
      for (const _ of range(30)) {
        steps = mutator.crossover(mutator.mutation(steps)(), random.chance(0.2) ? [mutator.stepFor([])] : steps);
        expect(steps.length >= 1 && steps.length <= maxLength && fitsOperators({ steps }, operators)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});
