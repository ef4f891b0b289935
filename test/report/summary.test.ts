import { expect, test } from 'vitest';
import { figuresOf } from '../../core/samples/outcomes.js';
import { range } from '../../core/util/arrays.js';
import { describeConfusion } from '../../report/summary.js';
import { commonestConfusions } from '../../tasks/classes.js';

// Sample i is of class i, so no two flips are the same confusion.
const samples = range(60);
const baseline = {
  target: { domain: 'image', classNames: range(61).map((label) => `class ${label}`) },
  labels: samples,
  predictions: samples,
};

function directionOf(changed, clean = {}) {
  const [outcomes, whole] = [
    { samples, fidelities: samples.map(() => 1), ...changed },
    { ...baseline, ...clean },
  ];
  return describeConfusion({ ...commonestConfusions(outcomes, whole), flips: figuresOf(outcomes, whole).flips });
}

test('flips of many classes into one have a direction, and scattered ones have none', () => {
  expect(directionOf({ predictions: samples.map((label) => (label < 45 ? 60 : 0)) })).toBe(
    '45 of 60 flips turn into class 60, from several classes.',
  );
  expect(directionOf({ predictions: samples.map((label) => label + 1) })).toBe(
    'The 60 flips have no common direction: no two go the same way.',
  );
});

test('lost objects of many classes have a direction', () => {
  const parts = (passed) => samples.map((label) => [{ label, passed }]);
  const target = { ...baseline.target, task: 'detection' };
  expect(directionOf({ predictions: samples, parts: parts(false) }, { target, parts: parts(true) })).toBe(
    '60 of 60 flips lose what was found, from several classes.',
  );
});
