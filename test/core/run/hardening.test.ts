import { expect, test } from 'vitest';
import type { HardenConfig } from '../../../core/config/schema.js';
import { fitsOperators } from '../../../core/recipes/recipe.js';
import { drawTrainingSteps, keepsAccuracy, stepsPerRound, stopReason } from '../../../core/run/hardening.js';
import { isNearAny } from '../../../core/search/neighbours.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { configWith, OPERATORS, step } from '../search/landscape.js';

const hardenWith = (harden: object): HardenConfig => configWith({ harden }).harden as HardenConfig;

test.each<[string, number[], number, string | null]>([
  ['before any training, however late', [0.6], 9999, null],
  ['while it gains', [0.6, 0.5, 0.4, 0.3], 0, null],
  ['after one flat round', [0.6, 0.6], 0, null],
  ['after two flat rounds', [0.6, 0.4, 0.395, 0.45], 0, 'plateau'],
  ['when the time is up', [0.6, 0.5], 600, 'time'],
  ['after its last round', [0.6, 0.5, 0.4, 0.3, 0.2], 600, 'rounds'],
])('the reason to stop a race %s', (_, flipRates, seconds, reason) => {
  expect(stopReason(hardenWith({ rounds: 4, patience: 2, maxMinutes: 10 }), flipRates, seconds)).toBe(reason);
});

test('a round has the steps of its epochs, and at least one', () => {
  expect([6400, 1].map((samples) => stepsPerRound(hardenWith({ epochsPerRound: 0.5 }), samples))).toEqual([50, 1]);
});

test('training draws varied evolved recipes at their share, the latest round most', () => {
  // Random recipes are shorter than these.
  const recipeOf = (family: string) => ({ steps: range(3).map((n) => step(`${family}${n}`)) });
  const curriculum = { rounds: [[recipeOf('blur')], [], [recipeOf('noise')]], evolvedShare: 0.6, operators: OPERATORS };
  const random = new Random(0);
  const draws = range(2000).map(() => drawTrainingSteps(curriculum, random));
  const evolved = draws.filter((steps) => steps.length === 3);
  expect(draws.every((steps) => fitsOperators({ steps }, OPERATORS))).toBe(true);
  expect(evolved.length / 2000).toBeCloseTo(0.6, 1);
  expect(evolved.filter(([first]) => first.operator === 'blur0').length / evolved.length).toBeCloseTo(0.625, 1);
  expect(new Set(evolved.map(([first]) => first.parameters.strength)).size).toBeGreaterThan(500);
});

test('a drop of exactly the allowance is within it', () => {
  expect([keepsAccuracy(0.92 - 0.9, 0.02), keepsAccuracy(0.92 - 0.8998, 0.02)]).toEqual([true, false]);
});

test('training draws no random recipe that is like a rejected one', () => {
  const rejected = [{ steps: [step('blur0')] }];
  const random = new Random(0);
  const drawn = (rejected) =>
    range(300).map(() => drawTrainingSteps({ rounds: [], evolvedShare: 0, operators: OPERATORS, rejected }, random));
  const isLike = (steps) => isNearAny({ steps }, rejected, OPERATORS);
  expect([drawn([]).some(isLike), drawn(rejected).some(isLike)]).toEqual([true, false]);
});
