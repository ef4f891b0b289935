import { addScaled, dot } from '../../core/statistics/algebra.js';

/** Returns the value at `x`, and writes the gradient there. */
export type Objective = (x: Float64Array, gradient: Float64Array) => number;

const REMEMBERED_STEPS = 12;
const MAX_STEPS = 1000;

const difference = (a: Float64Array, b: Float64Array): Float64Array => a.map((value, i) => value - b[i]);
const largest = (values: Float64Array): number => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

/** The minimum of a smooth convex function, by L-BFGS. `curvature` is a guess at the diagonal of its Hessian. */
export function minimise(objective: Objective, curvature: Float64Array, tolerance = 1e-7): Float64Array {
  let x = new Float64Array(curvature.length);
  let gradient = new Float64Array(x.length);
  let value = objective(x, gradient);
  const history: { step: Float64Array; change: Float64Array; product: number }[] = [];
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const direction = gradient.slice();
    const weights = history.toReversed().map(({ step, change, product }) => {
      const weight = dot(step, direction) / product;
      addScaled(direction, -weight, change);
      return weight;
    });
    for (let i = 0; i < x.length; i++) direction[i] /= curvature[i];
    for (const [i, { step, change, product }] of history.entries()) {
      addScaled(direction, weights[history.length - 1 - i] - dot(change, direction) / product, step);
    }
    if (largest(direction) < tolerance) break;

    const [from, fromGradient, fromValue] = [x, gradient, value];
    const slope = dot(gradient, direction);
    gradient = new Float64Array(x.length);
    for (let length = 1; ; length /= 2) {
      // Rounding hides any further gain.
      if (length * slope < 1e-15 * Math.abs(fromValue) || length < 1e-10) return from;
      x = from.map((old, i) => old - length * direction[i]);
      value = objective(x, gradient);
      if (value <= fromValue - 1e-4 * length * slope) break;
    }
    const [step, change] = [difference(x, from), difference(gradient, fromGradient)];
    const product = dot(step, change);
    if (product > 0 && history.push({ step, change, product }) > REMEMBERED_STEPS) history.shift();
  }
  return x;
}

/** The point that `update` leaves in place, by Varadhan and Roland's squared extrapolation. */
export function fixedPoint(
  update: (x: Float64Array) => Float64Array,
  start: Float64Array,
  tolerance: number,
  maxUpdates: number,
): Float64Array {
  let x = start;
  let longestLeap = 1;
  for (let updates = 0; updates < maxUpdates; updates += 3) {
    const once = update(x);
    const step = difference(once, x);
    if (largest(step) < tolerance) return once;
    const twice = update(once);
    const bend = difference(difference(twice, once), step);
    const leap = Math.max(1, Math.min(longestLeap, Math.sqrt(dot(step, step) / dot(bend, bend))));
    const far = x.map((value, i) => value + 2 * leap * step[i] + leap ** 2 * bend[i]);
    const settled = update(far);
    const isSafe = largest(difference(settled, far)) < Math.max(0.1, largest(step));
    x = isSafe ? settled : twice;
    if (!isSafe) longestLeap = Math.max(1, leap / 4);
    else if (leap === longestLeap) longestLeap *= 4;
  }
  return x;
}
