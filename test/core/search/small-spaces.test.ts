import { expect, test } from 'vitest';
import { searchDefaults } from '../../../core/config/schema.js';
import { NO_GATE } from '../../../core/recipes/gate.js';
import { stepGrid } from '../../../core/recipes/grid.js';
import { coveringRecipes } from '../../../core/search/emitters/covering.js';
import { Oracle } from '../../../core/search/per-sample/oracle.js';
import { searchInBatches } from '../../../core/search/per-sample/search.js';
import { searchSmallest } from '../../../core/search/per-sample/smallest.js';
import { blockScoresOf } from '../../../core/search/racing/smooth-score.js';
import { ask, beginSearch } from '../../../core/search/scheduler.js';
import { withoutTwins } from '../../../core/search/selection/twins.js';
import { range } from '../../../core/util/arrays.js';
import { sweepsOf } from '../../../core/verdict/curves.js';
import { spaceWith, step } from './landscape.js';

const operator = (name, ...parameters) => ({ name, family: name, resembles: [], ungated: true, parameters });
const choice = (options) => ({ name: 'to', unit: '', min: 0, max: options - 1, integer: true, nominal: true });
const BY = { name: 'by', unit: '', min: -1, max: 1, weakest: 0 };
const spaceOf = (operators, settings = {}) => ({
  settings: { ...searchDefaults(), ...settings },
  seed: 1,
  operators,
  labels: [],
  targets: 1,
  samples: 500,
});

test('the first generation tries every choice, as far as a fifth of the queries go, and a curve has them all', () => {
  const operators = [operator('a', choice(45)), operator('b', choice(3)), operator('c', BY)];
  const firstOf = (queries) => {
    const space = spaceOf(operators, { queries, population: 4 });
    return ask(beginSearch(space, [], []), space).flatMap(({ offspring }) => offspring.recipe.steps);
  };
  expect(firstOf(100_000)).toEqual(expect.arrayContaining(operators.flatMap((spec) => stepGrid(spec))));
  expect(firstOf(400)).toHaveLength(10);
  expect(firstOf(400)).toEqual(expect.arrayContaining(stepGrid(operators[1])));
  expect(sweepsOf(operators[0], 2)[0].points.map(({ value }) => value)).toEqual(range(45));
});

test('covering recipes meet every step soon, and every pair within twice the least that it takes', () => {
  const space = spaceOf(range(8).map((i) => operator(`o${i}`, choice(2))));
  const named = (count) =>
    coveringRecipes(space, count).map((steps) => steps.map((step) => step.operator + step.parameters.to));
  expect(new Set(named(5).flat()).size).toBe(16);
  const pairs = named(38).flatMap((steps) =>
    steps.flatMap((first, i) => steps.slice(i + 1).map((second) => first + second)),
  );
  expect(new Set(pairs).size).toBe((16 * 14) / 2);
});

test('the smallest flip has the fewest steps, and then the least move', async () => {
  const smallest = async (needed) => {
    const change = async (steps) => {
      const sample = ['a', 'b'].map((name) => steps.find((step) => step.operator === name)?.parameters.by ?? 0);
      return { sample, fidelity: 1 - (Math.abs(sample[0]) + Math.abs(sample[1])) / 10 };
    };
    const oracle = new Oracle({ sample: [0, 0], seed: 0, change }, NO_GATE, 300);
    const steps = ['a', 'b'].flatMap((name) => stepGrid(operator(name, BY), [0.2, 0.4, 0.6, 0.8, 1]));
    const margin = ([a, b]) => needed - 2 * a + b;
    await searchInBatches([searchSmallest(oracle, steps, 2)], async (samples) =>
      samples.map((each) => ({ prediction: 0, passed: margin(each) > 0, margin: margin(each) })),
    );
    return oracle.flip?.change.recipe.steps.map((step) => [step.operator, step.parameters.by]);
  };
  expect(await smallest(0.7)).toEqual([['a', 0.4]]);
  expect(await smallest(2.3)).toEqual([
    ['a', 1],
    ['b', -0.4],
  ]);
  expect(await smallest(4)).toBeUndefined();
});

test('on many first samples, a recipe just inside the gate that flips outranks a safe one that only comes near', () => {
  const space = spaceWith({ firstSamples: 96, maxSamples: 96, minFidelity: 0.8 });
  const scoreOf = (loss, marginOf) => {
    const readings = { losses: Array(96).fill(loss), margins: [range(96).map(marginOf)] };
    return blockScoresOf(readings, 1.2, space, { steps: [step('blur0')] }).scores[0][0];
  };
  expect(scoreOf(0.184, (i) => (i < 15 ? -0.5 : 3))).toBeGreaterThan(scoreOf(0.12, (i) => (i < 8 ? -0.5 : 2)));
});

test('of children that score exactly alike, the best measured stays, unless the samples are too few to tell', () => {
  const child = (id, samples, score, operator = 'blur0') => ({
    id,
    parents: ['1.0'],
    recipe: { steps: [step(operator)] },
    counts: { samples },
    blocks: { scores: [[score]], losses: [0.1] },
  });
  const all = [child('a', 96, 0.2), child('b', 288, 0.2), child('c', 96, 0.3), child('d', 96, 0.2, 'noise0')];
  expect(withoutTwins(all, spaceWith({ firstSamples: 96 })).map(({ id }) => id)).toEqual(['b', 'c', 'd']);
  expect(withoutTwins(all, spaceWith({}))).toEqual(all);
});
