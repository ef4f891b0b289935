import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Recipe } from '../../../core/recipes/recipe.js';
import { archiveOf } from '../../../core/search/archive.js';
import { archiveScore, flipRateOf } from '../../../core/search/candidate.js';
import { prune } from '../../../core/search/pruning.js';
import { promotionCounts, rungsOf } from '../../../core/search/racing/rungs.js';
import {
  adaptWeights,
  featureDistance,
  fitness,
  fitnessTerms,
  noveltyOf,
} from '../../../core/search/selection/fitness.js';
import { rankSelection, tournament } from '../../../core/search/selection/parents.js';
import { reflect, splice } from '../../../core/search/variation/genome.js';
import { repairToGate } from '../../../core/search/variation/repair.js';
import { range, sum } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { candidate, fidelityOf, OPERATORS, spaceWith, step } from './landscape.js';

const space = spaceWith();
const { weights } = space.settings;

describe('fitness', () => {
  test('the default weights give 0.44 for challenge 0.5, diversity 0.6 and complexity 0.4', () => {
    expect(fitness({ challenge: 0.5, diversity: 0.6, complexity: 0.4, novelty: 1 }, weights)).toBeCloseTo(0.44, 4);
  });

  test('too little diversity mutator weight to it, within bounds', () => {
    expect(adaptWeights(weights, 0.2, 0.5)).toMatchObject({
      diversity: expect.closeTo(0.40496, 4),
      challenge: expect.closeTo(0.49504, 4),
    });
    expect(adaptWeights({ ...weights, diversity: 0.5 }, 0, 1).diversity).toBe(0.6);
    expect(adaptWeights({ ...weights, diversity: 0.06 }, 1, 0).diversity).toBe(0.05);
  });

  test('feature distance is scaled to 1, and novelty is its mean to the five nearest', () => {
    expect(featureDistance([0, 0], [0.6, 0.8])).toBeCloseTo(Math.SQRT1_2, 4);
    expect(noveltyOf([0], [[1], [0.1], [0.2], [0.3], [0.4], [0.5]])).toBeCloseTo(0.3);
    expect(noveltyOf([0], [])).toBe(1);
  });

  test('diversity is the mean of the failure and feature distances to the nearest other member', () => {
    const failing = (id: string, positions: number[]) =>
      candidate(id, [step('blur0')], { failures: positions.map((position) => [position, 0, 1]) });
    const [a, b, none] = [failing('a', [1, 2, 3]), failing('b', [2, 3, 4]), failing('c', [])];
    expect(fitnessTerms([a, none], [a, b], [], space)).toMatchObject([
      { diversity: 0.5 / 2, complexity: 0.25 },
      { diversity: 0 },
    ]);
    expect(fitnessTerms([a], [a], [], space)[0].diversity).toBe(1);
  });

  test('challenge averages over targets, and ranks a proven recipe above a lucky one', () => {
    expect(flipRateOf(candidate('a', [], { eligible: [100, 10, 0], flips: [20, 6, 0] }))).toBeCloseTo(0.4);
    const lucky = candidate('a', [], { samples: 16, eligible: [16], flips: [9] });
    expect(archiveScore(lucky)).toBeLessThan(
      archiveScore(candidate('b', [], { samples: 432, eligible: [432], flips: [216] })),
    );
  });
});

test.each<[string, (bestFirst: number[], random: Random) => number, number[]]>([
  ['a tournament of 2', (items, random) => tournament(items, 2, random), [0.4375, 0.3125, 0.1875, 0.0625]],
  ['rank selection at 1.5', (items, random) => rankSelection(items, 1.5, random), [0.375, 0.29167, 0.20833, 0.125]],
])('%s picks each of four with its textbook probability', (_, pick, expected) => {
  const [random, items, shares] = [new Random(0), range(4), [0, 0, 0, 0]];
  for (let draw = 0; draw < 200_000; draw++) shares[pick(items, random)] += 1 / 200_000;
  expect(shares).toEqual(expected.map((share) => expect.closeTo(share, 2)));
});

test('a splice joins head to tail, and keeps an operator once', () => {
  const spliced = (head: string, headCut: number, tail: string, tailCut: number): string =>
    splice(
      [...head].map((name) => step(name)),
      headCut,
      [...tail].map((name) => step(name)),
      tailCut,
    )
      .map(({ operator }) => operator)
      .join('');
  expect([spliced('ABC', 1, 'WXYZ', 3), spliced('WXYZ', 3, 'ABC', 1), spliced('AB', 2, 'BC', 0)]).toEqual([
    'AZ',
    'WXYBC',
    'ABC',
  ]);
});

test('a step beyond the range is reflected into it', () => {
  expect([-0.25, 0.5, 1.25, 2.25].map(reflect)).toEqual([0.25, 0.5, 0.75, 0.25]);
});

test('each niche keeps its best, and a recipe without flips holds none', () => {
  const archive = archiveOf(
    [
      candidate('a', [step('blur0')], { flips: [30] }),
      candidate('b', [step('blur1')], { flips: [50] }),
      candidate('c', [step('noise0')], { flips: [40] }),
      candidate('d', [step('colour0')], { flips: [0] }),
    ],
    space,
  );
  expect(archive.map(({ id }) => id)).toEqual(['b', 'c']);
  expect(sum(archive.map(flipRateOf))).toBeCloseTo(0.9, 4);
  const gentle = candidate('e', [step('blur0')], { flips: [5], fidelity: 99 });
  expect(archiveOf([...archive, gentle], space)).toContain(gentle);
});

test('under disparity, a recipe that flips one group outranks one that flips more of all', () => {
  const grouped = (id: string, flips: number, inGroup: number) =>
    candidate(id, [step(id)], { flips: [flips], subgroups: { eligible: [50], flips: [inGroup] } });
  const archive = archiveOf([grouped('blur0', 80, 42), grouped('noise0', 30, 30), grouped('colour0', 60, 30)], space);
  expect(archive.map(({ id }) => id)).toEqual(['noise0', 'blur0']);
});

test('each rung has three times the samples and a third of the places', () => {
  const racing = { ...spaceWith({ population: 36, firstSamples: 20, maxSamples: 540 }), samples: 1000 };
  expect([
    rungsOf(racing),
    promotionCounts({ ...racing, settings: { ...racing.settings, strategy: 'random' } }, 0),
  ]).toEqual([
    [20, 60, 180, 540],
    [9, 3, 1],
  ]);
  expect(promotionCounts(racing, 1000)).toEqual([9, 0, 0]);
  expect(rungsOf({ ...racing, samples: 7 })).toEqual([7]);
  expect(rungsOf(spaceWith({ racing: false }))).toEqual([48]);
});

describe('repair', () => {
  const fidelities = async (recipe: Recipe): Promise<number[]> => [fidelityOf(recipe)];

  test('a recipe that is too weak or too strong is brought to the gate, with only its strengths changed', () =>
    fc.assert(
      fc.asyncProperty(fc.integer({ min: 10, max: 100 }), fc.integer({ min: 88, max: 98 }), async (strength, gate) => {
        const recipe = { steps: [step('blur0', strength / 100), step('noise0', strength / 200)] };
        const repaired = await repairToGate({ recipe, headroom: 1 }, OPERATORS, gate / 100, fidelities);
        expect(Math.abs((1 - fidelityOf(repaired)) / (1 - gate / 100) - 1)).toBeLessThan(0.07);
        expect(repaired.steps.map(({ parameters }) => parameters.period)).toEqual([4, 4]);
      }),
      { seed: 1 },
    ));

  test('headroom leaves room for the samples that suffer most', async () => {
    const spread = async (recipe: Recipe): Promise<number[]> =>
      [0.5, 1.5].map((share) => 1 - share * (1 - fidelityOf(recipe)));
    const worst = async (headroom: number): Promise<number> =>
      (await spread(await repairToGate({ recipe: { steps: [step('blur0')] }, headroom }, OPERATORS, 0.9, spread)))[1];
    expect(await worst(0)).toBeLessThan(0.9);
    expect(await worst(2)).toBeGreaterThan(0.9);
  });

  test('a recipe that is nearly there takes one look, and an aim stands in for the gate', async () => {
    let looks = 0;
    const counted = (recipe: Recipe): Promise<number[]> => {
      looks++;
      return fidelities(recipe);
    };
    const repaired = await repairToGate(
      { recipe: { steps: [step('blur0')] }, headroom: 1, aim: 0.045 },
      OPERATORS,
      0.5,
      counted,
    );
    expect([looks, 1 - fidelityOf(repaired)]).toEqual([1, expect.closeTo(0.045, 2)]);
    expect(1 - fidelityOf(repaired)).toBeGreaterThan(0.044);
  });

  test('steps that the gate cannot see are left alone', async () => {
    const operators = OPERATORS.map((each) => ({ ...each, ungated: true }));
    const recipe = { steps: [step('blur0', 0.1)] };
    expect(await repairToGate({ recipe, headroom: 1 }, operators, 0.8, fidelities)).toEqual(recipe);
  });
});

describe('pruning', () => {
  const pruned = (gains: Record<string, number>) =>
    prune({ steps: Object.keys(gains).map((name) => step(name)) }, OPERATORS, async ({ steps }) => ({
      score: sum(steps.map(({ operator }) => gains[operator])),
      flipRate: 0.9,
    }));

  test('steps that add nothing or harm are dropped, and the most missed step names the family', async () => {
    expect(await pruned({ blur0: 0.001, noise0: 0.1, colour0: -0.05, weather0: 0.4 })).toEqual({
      recipe: { steps: [step('noise0'), step('weather0')] },
      family: 'weather',
      flipRate: 0.9,
      score: 0.5,
    });
  });

  test('small losses cannot add up, and one step always stays', async () => {
    expect((await pruned({ blur0: 0.5, noise0: 0.005, noise1: 0.005, noise2: 0.005 })).recipe.steps).toHaveLength(3);
    expect((await pruned({ blur0: 0, noise0: 0 })).recipe.steps).toHaveLength(1);
  });
});
