import { expect, test } from 'vitest';
import { changeBudget } from '../../../core/run/budget-change.js';

const harden = { rounds: 5, patience: 3, maxMinutes: 10 };
const standing = { round: 3, hasStopped: false, search: { queries: 1000, generations: 7 } };

test('a budget sets its limits and leaves the stopping rules', () => {
  expect(changeBudget(harden, { kind: 'budget', queries: 50, rounds: 2 }, standing)).toEqual({
    limits: { queries: 50 },
    harden: { ...harden, rounds: 2 },
  });
});

test('an extension adds to one limit and lifts the other', () => {
  expect(changeBudget(harden, { kind: 'extend', generations: 2 }, standing)).toStrictEqual({
    limits: { queries: undefined, generations: 9 },
    harden,
  });
});

test.each([
  [false, 7],
  [true, 4],
])('more rounds count from the plan, or from those trained if it has stopped (%s)', (hasStopped, rounds) => {
  expect(changeBudget(harden, { kind: 'extend', rounds: 2 }, { ...standing, hasStopped })).toEqual({
    limits: null,
    harden: { rounds, patience: rounds },
  });
});

test('rounds need hardening, and an extension needs a search', () => {
  expect(() => changeBudget(undefined, { kind: 'budget', rounds: 2 }, standing)).toThrow(/no "harden" section/);
  expect(() => changeBudget(harden, { kind: 'extend', queries: 1 }, { ...standing, search: null })).toThrow(
    /still reading/,
  );
});
