import { expect, test } from 'vitest';
import type { HardenConfig } from '../../../core/config/schema.js';
import { stepsOf, stepsPerRound } from '../../../core/hardening/arms.js';
import { anchorsOf, keepsAccuracy, leastAnchor, stepSizeAfter, stopReason } from '../../../core/hardening/rounds.js';
import { configWith } from '../search/landscape.js';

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

test('a small training set is passed more often, unless the epochs are stated', () => {
  const steps = (harden: object) => [128, 2048, 20_000].map((samples) => stepsPerRound(hardenWith(harden), samples));
  expect(steps({})).toEqual([50, 200, 625]);
  expect(steps({ epochsPerRound: 2 })).toEqual([4, 64, 625]);
});

test('the worst of three views costs steps, so that every arm makes as many passes', () => {
  const steps = (arm, harden = {}) =>
    stepsOf(arm, hardenWith({ epochsPerRound: 1, changedShare: 1, ...harden }), 4480, true);
  expect(['hardened', 'random', 'standard', 'worst-of-k'].map((arm) => steps(arm))).toEqual([70, 70, 70, 40]);
  expect(steps('worst-of-k', { views: 4 })).toBe(70);
});

test('a drop of exactly the allowance is within it', () => {
  expect([keepsAccuracy(0.92 - 0.9, 0.02), keepsAccuracy(0.92 - 0.8998, 0.02)]).toEqual([true, false]);
});

test.each([
  [[0, 0, 0, 0, 0], 0, 0],
  [[40, 12, 5, 0, 0], 0, 0.15],
  [[40, 30, 20, 8, 0], 0, 0.45],
  [[40, 30, 20, 8, 0], 50, 0.3],
  [[40, 31, 20, 8, 0], 400, 0.3],
  [[500, 400, 300, 200, 100], 0, 0.6],
])('of blends that lose %j of 1,000 samples and trade %i, that at %d is taken', async (lost, traded, anchor) => {
  const harden = hardenWith({});
  const changesOf = async (place: number) =>
    Array(1000)
      .fill(0)
      .fill(1, 0, lost[place] + traded)
      .fill(-1, 1000 - traded);
  expect(anchorsOf(harden)[await leastAnchor(lost.length, harden, changesOf)]).toBe(anchor);
});

test('the rate halves after a rollback, and after a long way back that the user did not ask for', () => {
  const earlier = [{ kept: false }, { kept: true, anchor: 0.15 }, { kept: true, anchor: 0.45 }];
  expect([{}, { anchor: 0.45 }].map((harden) => stepSizeAfter(hardenWith(harden), earlier, 60))).toEqual([
    { learningRate: 0.005, maxShift: 0.125 },
    { learningRate: 0.01, maxShift: 0.25 },
  ]);
  expect(stepSizeAfter(hardenWith({ learningRate: 0.04 }), earlier, 60)).toEqual({ learningRate: 0.01 });
});
