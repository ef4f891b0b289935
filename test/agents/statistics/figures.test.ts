import { describe, expect, test } from 'vitest';
import { frontierReward, repetitions } from '../../../agents/search/reward.js';
import { axesOf, cellOf, fitCells } from '../../../agents/statistics/capability-map.js';
import { diagnosticity, separation, tasksToSeparate } from '../../../agents/statistics/diagnosticity.js';
import { selfImprovement, slopeOf } from '../../../agents/statistics/improvement.js';
import { capabilityAt } from '../../../agents/statistics/kernel.js';
import { parentWeight } from '../../../core/search/emitters/open-ended.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';

const passing = (share, tasks = 20) => range(tasks).map((task) => Number(task < share * tasks));

describe('diagnosticity', () => {
  test('has its check value', () => {
    expect(diagnosticity([0.2, 0.5, 0.8].map((share) => passing(share)))).toBeCloseTo(0.88889, 5);
  });

  test('is 0 for one agent and for equal ones, and low for noise alone', () => {
    expect(diagnosticity([passing(0.5)])).toBe(0);
    expect(diagnosticity([passing(1), passing(1), passing(1)])).toBe(0);
    const random = new Random('noise');
    const draws = range(200).map(() => diagnosticity(range(4).map(() => range(30).map(() => random.int(2)))));
    expect(draws.reduce((a, b) => a + b) / draws.length).toBeLessThan(0.25);
  });

  test('leaves out a task that some agent has no score for', () => {
    const [a, b] = [passing(0.2), passing(0.8)];
    expect(
      diagnosticity([
        [...a, null],
        [...b, 1],
      ]),
    ).toBe(diagnosticity([a, b]));
  });

  test('of neighbours is not won by a tie at the top', () => {
    const [tied, spread] = [
      [0, 1, 1, 1],
      [0.05, 0.35, 0.65, 0.95],
    ].map((shares) => shares.map((each) => passing(each, 40)));
    expect(diagnosticity(tied)).toBeGreaterThan(diagnosticity(spread));
    expect(separation(tied)).toBeLessThan(separation(spread));
  });

  test('a gap of half the size takes more tasks, and a gap the other way none', () => {
    expect(tasksToSeparate(passing(0.7, 100), passing(0.5, 100))).toBe(16);
    expect(tasksToSeparate(passing(0.6, 100), passing(0.5, 100))).toBe(35);
    expect(tasksToSeparate(passing(0.5), passing(0.7))).toBeNull();
  });
});

test('parents are drawn by score, less by children', () => {
  const [a, b] = [parentWeight(0.5, 0), parentWeight(0.7, 2)];
  expect(a / (a + b)).toBeCloseTo(0.63004, 5);
});

test("the challenger's reward falls away from one half, and with the size of the cluster", () => {
  const shares = repetitions([0, 0.1, 1, 2, 3, 4, 5, 6], (a, b) => Math.abs(a - b));
  expect(shares).toEqual([2, 2, 1, 1, 1, 1, 1, 1].map((size) => size / 8));
  expect(frontierReward(0.6, shares[0])).toBeCloseTo(0.55, 10);
  expect([frontierReward(0, 0), frontierReward(1, 0), frontierReward(0.5, 1)]).toEqual([0, 0, 0]);
  // Single linkage would chain all three.
  expect(repetitions([0, 0.3, 0.7], (a, b) => Math.abs(a - b))).toEqual([2 / 3, 2 / 3, 1 / 3]);
});

test('self-improvement is a slope, and its interval holds 0 where nothing is learnt', () => {
  expect(slopeOf([0.4, 0.5, 0.55, 0.65])).toBeCloseTo(0.08, 10);
  const rising = selfImprovement(
    [0.4, 0.5, 0.55, 0.65].map((share) => passing(share, 100)),
    0,
  );
  expect(rising.value).toBeCloseTo(0.08, 1);
  expect(rising.low).toBeGreaterThan(0);
  const random = new Random('flat');
  const flat = selfImprovement(
    range(4).map(() => range(100).map(() => random.int(2))),
    0,
  );
  expect([flat.low < 0, flat.high > 0]).toEqual([true, true]);
  expect(selfImprovement([passing(0.5)], 0)).toBeNull();
});

describe('the capability map', () => {
  test('has its check value, and no value far from all measurements', () => {
    const measurements = [
      { point: [0], score: 0.9 },
      { point: [1], score: 0.3 },
    ];
    expect(capabilityAt(measurements, [0.25], 0.5).value).toBeCloseTo(0.73864, 5);
    expect(capabilityAt(measurements, [0.5], 0.1)).toBeNull();
    expect(capabilityAt([], [0.5], 0.5)).toBeNull();
  });

  test('finds the genes that matter, and the regions on both sides of the threshold', () => {
    const genes = [
      { name: 'idle', unit: '', min: 0, max: 1 },
      { name: 'depth', unit: '', min: 1, max: 8, integer: true },
      { name: 'width', unit: '', min: 1, max: 2, integer: true },
    ];
    const random = new Random('map');
    const observations = range(300).map(() => {
      const parameters = { idle: random.next(), depth: 1 + random.int(8), width: 1 + random.int(2) };
      return { parameters, solved: random.chance(1.35 - 0.11 * parameters.depth - 0.25 * parameters.width) };
    });
    const axes = axesOf(genes, [observations]);
    expect(axes.map(({ gene, bins }) => [gene, bins.length])).toEqual([
      ['depth', 4],
      ['width', 2],
    ]);
    const { cells } = fitCells(genes, axes, observations, 0.5);
    expect(cells[cellOf(axes, { depth: 1, width: 1 })].region).toBe('above');
    expect(cells[cellOf(axes, { depth: 8, width: 2 })]).toBe(cells.at(-1));
    expect(cells.at(-1).region).toBe('below');
  });
});
