import { expect, test } from 'vitest';
import { range } from '../../core/util/arrays.js';
import { differences } from '../../drill/outcome.js';
import { ALL_KINDS, PHASES, planFaults, stagesOf } from '../../drill/plan.js';

const stages = stagesOf(1);

test.each(range(5))('with seed %i, a whole drill has every kind, and pauses and cancels in every phase', (seed) => {
  const faults = planFaults(ALL_KINDS, 58, stages, seed);
  expect(new Set(faults.slice(0, ALL_KINDS.length).map(({ kind }) => kind))).toEqual(new Set(ALL_KINDS));
  for (const wanted of ['pause', 'cancel']) {
    const phases = faults.filter(({ kind }) => kind === wanted).map(({ stage }) => stages[stage].phase);
    expect(new Set(phases)).toEqual(new Set(PHASES));
  }
  expect(planFaults(ALL_KINDS, 58, stages, seed)).toEqual(faults);
  expect(planFaults(ALL_KINDS, 58, stages, seed + 1)).not.toEqual(faults);
});

test('a lost, an extra and a changed result are each told', () => {
  const outcome = (values: object) => new Map(Object.entries(values));
  expect(
    differences(outcome({ same: [1], changed: [2], extra: 1 }), outcome({ same: [1], changed: [1], lost: 1 })),
  ).toEqual(['changed differs', 'lost is lost', 'extra is extra']);
});
