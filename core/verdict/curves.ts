import { endsOf, mildestStep } from '../recipes/corners.js';
import type { OperatorSpec, ParameterSpec, Step } from '../recipes/operator.js';
import { fromUnit, toUnit } from '../recipes/recipe.js';
import { range, uniqueBy } from '../util/arrays.js';

/** Where a curve breaks if the user has set no limit. */
export const USUAL_LIMIT = 0.1;

/** One operator along one of its parameters, with the others at rest. */
export interface Sweep {
  operator: string;
  /** Null for an operator that has nothing to vary. */
  parameter: ParameterSpec | null;
  /** By rising value. */
  points: { value: number; step: Step }[];
}

const MOST_CHOICES = 50;

function valuesAlong(parameter: ParameterSpec, stepsPerSide: number): number[] {
  // A choice that is left out would pass for harmless, whatever its neighbours in the list do.
  if (parameter.nominal) return range(Math.min(MOST_CHOICES, parameter.max - parameter.min + 1), parameter.min);
  const start = parameter.weakest ?? parameter.min;
  const from = toUnit(parameter, start);
  const values = endsOf({ ...parameter, weakest: start }).flatMap((end) => [
    ...range(stepsPerSide - 1, 1).map((i) =>
      fromUnit(parameter, from + ((toUnit(parameter, end) - from) * i) / stepsPerSide),
    ),
    end,
  ]);
  return uniqueBy([start, ...values], String).sort((a, b) => a - b);
}

/** A sweep for each strength. An operator without one is swept along its first parameter that varies. */
export function sweepsOf(spec: OperatorSpec, stepsPerSide: number): Sweep[] {
  const mildest = mildestStep(spec);
  const strengths = spec.parameters.filter(({ weakest }) => weakest !== undefined);
  const swept = strengths.length > 0 ? strengths : spec.parameters.filter(({ min, max }) => min < max).slice(0, 1);
  if (swept.length === 0) return [{ operator: spec.name, parameter: null, points: [{ value: 1, step: mildest }] }];
  return swept.map((parameter) => ({
    operator: spec.name,
    parameter,
    points: valuesAlong(parameter, stepsPerSide).map((value) => ({
      value,
      step: { operator: spec.name, parameters: { ...mildest.parameters, [parameter.name]: value } },
    })),
  }));
}

/**
 * The value nearest to the weakest at which the flip rate passes `limit`, on a straight line between the two points
 * around it. Null if no point is past the limit.
 */
export function breakingPointOf(
  parameter: ParameterSpec | null,
  points: { value: number; flipRate: number }[],
  limit: number,
): number | null {
  const weakest = parameter?.weakest;
  if (!parameter || weakest === undefined) return points.find(({ flipRate }) => flipRate > limit)?.value ?? null;
  const sides = [
    points.filter(({ value }) => value >= weakest),
    points.filter(({ value }) => value <= weakest).reverse(),
  ];
  const crossings = sides.flatMap((side) => {
    const past = side.findIndex(({ flipRate }) => flipRate > limit);
    if (past <= 0) return past === 0 ? [side[0].value] : [];
    const [before, after] = [side[past - 1], side[past]];
    const share = (limit - before.flipRate) / (after.flipRate - before.flipRate);
    const value = before.value + share * (after.value - before.value);
    return [parameter.integer ? Math.round(value) : Number(value.toPrecision(3))];
  });
  return crossings.sort((a, b) => Math.abs(a - weakest) - Math.abs(b - weakest))[0] ?? null;
}

const STEPS_PER_SIDE = { least: 2, most: 5 };
/** More points are worth having once each has so many samples. */
const ENOUGH_SAMPLES = 80;
const LEAST_SAMPLES = 10;

/** As many points and samples as `queries` pay for. `available` is the most samples that a point can have. */
export function planCurves(
  operators: OperatorSpec[],
  queries: number,
  available: number,
): { sweeps: Sweep[]; samples: number } {
  for (let steps = STEPS_PER_SIDE.most; ; steps--) {
    const sweeps = operators.flatMap((spec) => sweepsOf(spec, steps));
    const samples = Math.floor(queries / sweeps.flatMap(({ points }) => points).length);
    if (samples >= Math.min(available, ENOUGH_SAMPLES) || steps === STEPS_PER_SIDE.least)
      return { sweeps, samples: Math.min(available, Math.max(LEAST_SAMPLES, samples)) };
  }
}
