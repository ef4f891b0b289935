import { range, uniqueBy } from '../util/arrays.js';
import { endsOf } from './corners.js';
import type { OperatorSpec, ParameterSpec, Step } from './operator.js';
import { fromUnit, toUnit } from './recipe.js';

function valuesOf(parameter: ParameterSpec, strengths: number[]): number[] {
  const { min, max, weakest, nominal } = parameter;
  if (nominal) return range(max - min + 1, min);
  if (weakest === undefined) return [fromUnit(parameter, 0.5)];
  const from = toUnit(parameter, weakest);
  const along = (end: number): number[] =>
    strengths.map((share) => (share === 1 ? end : fromUnit(parameter, from + share * (toUnit(parameter, end) - from))));
  return uniqueBy(endsOf(parameter).flatMap(along), String);
}

/** An operator with each of its choices, at these shares of the way to each end of its strengths. */
export function stepGrid({ name, parameters }: OperatorSpec, strengths = [1]): Step[] {
  let all: Step['parameters'][] = [{}];
  for (const parameter of parameters)
    all = all.flatMap((each) => valuesOf(parameter, strengths).map((value) => ({ ...each, [parameter.name]: value })));
  return all.map((values) => ({ operator: name, parameters: values }));
}
