import { range, uniqueBy } from '../util/arrays.js';
import { Random } from '../util/random.js';
import { type Gate, isGated } from './gate.js';
import type { OperatorSpec, ParameterSpec, Step } from './operator.js';
import { fromUnit, type Recipe, recipeId } from './recipe.js';

const MOST_JOINT_CORNERS = 16;

/** The step that changes least: each strength at its weakest, and the other parameters in the middle of their ranges. */
export function mildestStep({ name, parameters }: OperatorSpec): Step {
  const values = parameters.map((each) => [each.name, each.weakest ?? fromUnit(each, 0.5)]);
  return { operator: name, parameters: Object.fromEntries(values) };
}

/** A strength's strongest values: one, or one on each side of its weakest. */
export function endsOf({ min, max, weakest }: ParameterSpec): number[] {
  return [min, max].filter((end) => end !== weakest);
}

/** The operator with all its strengths at an end of their ranges, in each way that they can be. */
export function strongestSteps(spec: OperatorSpec): Step[] {
  let values = [mildestStep(spec).parameters];
  for (const parameter of spec.parameters.filter(({ weakest }) => weakest !== undefined))
    values = values.flatMap((each) => endsOf(parameter).map((end) => ({ ...each, [parameter.name]: end })));
  return values.map((parameters) => ({ operator: spec.name, parameters }));
}

/** The operators that the user vouches for, all at their strongest at once: every such recipe, or a draw of them. */
export function jointCorners(operators: OperatorSpec[], gate: Gate, maxLength: number, seed: number): Recipe[] {
  const vouched = operators.filter(({ name }) => gate.scope === 'none' || gate.declared.includes(name));
  const choices = vouched.map(strongestSteps);
  if (choices.length === 0) return [];
  const count = choices.reduce((product, steps) => product * steps.length, 1);
  if (count <= MOST_JOINT_CORNERS && choices.length <= maxLength) {
    let corners: Step[][] = [[]];
    for (const steps of choices) corners = corners.flatMap((corner) => steps.map((step) => [...corner, step]));
    return corners.map((steps) => ({ steps }));
  }
  const random = new Random('corners', seed);
  const drawn = range(MOST_JOINT_CORNERS).map(() => {
    const kept = new Set(random.shuffled(choices).slice(0, maxLength));
    return { steps: choices.filter((steps) => kept.has(steps)).map((steps) => random.pick(steps)) };
  });
  return uniqueBy(drawn, recipeId);
}

/** The joint corners, and each ungated operator alone at each of its ends. */
export function cornersOf(operators: OperatorSpec[], gate: Gate, maxLength: number, seed: number): Recipe[] {
  const singles = operators.flatMap(strongestSteps).map((step) => ({ steps: [step] }));
  // Under a gate, repair sets a single step's strength, and the first generation tries each operator anyway.
  const ungated = singles.filter(({ steps }) => !isGated(steps, gate));
  return uniqueBy([...jointCorners(operators, gate, maxLength, seed), ...ungated], recipeId);
}
