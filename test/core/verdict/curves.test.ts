import fc from 'fast-check';
import { expect, test } from 'vitest';
import { breakingPointOf, planCurves, sweepsOf } from '../../../core/verdict/curves.js';

const angle = { name: 'angle', unit: 'degrees', min: -10, max: 5, weakest: 0 };
const quality = { name: 'quality', unit: '', min: 40, max: 100, weakest: 100, integer: true };
const spec = (name, ...parameters) => ({ name, family: name, parameters, resembles: [] });
const curve = (...pairs) => pairs.map(([value, flipRate]) => ({ value, flipRate }));

test('a sweep runs from the weakest value to each end, with the other parameters at rest', () => {
  const place = { name: 'x', unit: '%', min: 0, max: 100 };
  const [first, second] = sweepsOf(spec('both', angle, quality, place), 2);
  expect(first.points.map(({ value }) => value)).toEqual([-10, -5, 0, 2.5, 5]);
  expect(first.points[0].step.parameters).toEqual({ angle: -10, quality: 100, x: 50 });
  expect(second.points.map(({ value }) => value)).toEqual([40, 70, 100]);
});

test('an operator without a strength still gets a curve', () => {
  const variant = { name: 'variant', unit: '', min: 0, max: 2, integer: true };
  expect(sweepsOf(spec('pick', variant), 5)[0].points.map(({ value }) => value)).toEqual([0, 1, 2]);
  expect(sweepsOf(spec('plain'), 5)).toMatchObject([{ parameter: null, points: [{ step: { operator: 'plain' } }] }]);
});

test('the breaking point is the mildest crossing, on whichever side', () => {
  expect(breakingPointOf(quality, curve([40, 0.3], [70, 0.05], [100, 0]), 0.1)).toBe(64);
  expect(breakingPointOf(angle, curve([-10, 0.5], [-5, 0.25], [0, 0], [5, 0.125]), 0.1)).toBe(-2);
  expect(breakingPointOf(angle, curve([-10, 0], [-5, 0.2], [0, 0], [5, 0]), 0.1)).toBe(-2.5);
  expect(breakingPointOf(quality, curve([40, 0.5], [100, 0.2]), 0.1)).toBe(100);
  expect(breakingPointOf(angle, curve([-10, 0.1], [0, 0], [5, 0.09]), 0.1)).toBeNull();
});

test('curves keep to their queries, down to ten samples a point', () => {
  fc.assert(
    fc.property(fc.integer({ min: 80, max: 100_000 }), fc.integer({ min: 1, max: 5000 }), (queries, available) => {
      const { sweeps, samples } = planCurves([spec('a', angle), spec('b', quality)], queries, available);
      expect(samples * sweeps.flatMap(({ points }) => points).length).toBeLessThanOrEqual(queries);
      expect(samples).toBeGreaterThanOrEqual(Math.min(10, available));
    }),
    { seed: 1 },
  );
});
