import type { OperatorSpec, Step } from '../recipes/operator.js';
import { type Recipe, specOf, toUnit } from '../recipes/recipe.js';

/** As a share of a parameter's range. */
const NEAR = 0.25;

/** Strength is left out of it, since a repair would carry a weaker twin to the same edge of the gate. */
function isAlike(a: Step, b: Step, operators: OperatorSpec[]): boolean {
  if (a.operator !== b.operator) return false;
  return specOf(a, operators).parameters.every(
    (each) =>
      each.weakest !== undefined ||
      Math.abs(toUnit(each, a.parameters[each.name]) - toUnit(each, b.parameters[each.name])) <= NEAR,
  );
}

/** Whether a recipe has more than half the steps of one of the `others`, or steps much like them. */
export function isNearAny(recipe: Recipe, others: Recipe[], operators: OperatorSpec[]): boolean {
  return others.some(({ steps }) => {
    const shared = steps.filter((step) => recipe.steps.some((own) => isAlike(own, step, operators)));
    return shared.length > steps.length / 2;
  });
}
