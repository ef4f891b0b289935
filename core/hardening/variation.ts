// How a training recipe is drawn and mutated. It always keeps a step of its family, so that no family dies out.
import type { OperatorSpec, ParameterSpec, Step } from '../recipes/operator.js';
import { mapParameters, scaleStep, specOf, toUnit } from '../recipes/recipe.js';
import { randomStep } from '../search/variation/genome.js';
import { clamp, range } from '../util/arrays.js';
import type { Random } from '../util/random.js';

export interface RecipeSpace {
  /** Narrowed to the run's conditions. */
  operators: OperatorSpec[];
  maxLength: number;
}

/** The worst cases lie at the ends of the ranges, which even draws never reach. */
const AT_FULL_STRENGTH = 0.5;
const MOVE_SIZE = 0.15;
const STRENGTHENING = 1.4;

export const familiesIn = (operators: OperatorSpec[]): string[] => [...new Set(operators.map(({ family }) => family))];

const weakestUnit = (parameter: ParameterSpec): number | null =>
  parameter.weakest === undefined ? null : toUnit(parameter, parameter.weakest);

function drawStep(operators: OperatorSpec[], family: string, random: Random): Step {
  const operator = random.pick(operators.filter((each) => each.family === family));
  return mapParameters(randomStep(operator, random), [operator], (unit, parameter) => {
    const weakest = weakestUnit(parameter);
    if (weakest === null || !random.chance(AT_FULL_STRENGTH)) return unit;
    return unit >= weakest && weakest < 1 ? 1 : 0;
  });
}

/** Families are drawn evenly, however many operators each has. */
function withAnotherStep(steps: Step[], operators: OperatorSpec[], random: Random): Step[] {
  const unused = operators.filter(({ name }) => !steps.some(({ operator }) => operator === name));
  if (unused.length === 0) return steps;
  return steps.toSpliced(random.int(steps.length + 1), 0, drawStep(unused, random.pick(familiesIn(unused)), random));
}

export function drawSteps(family: string, { operators, maxLength }: RecipeSpace, random: Random): Step[] {
  let steps = [drawStep(operators, family, random)];
  for (let more = random.int(maxLength); more > 0; more--) steps = withAnotherStep(steps, operators, random);
  return steps;
}

/** Turns strengths that have two directions the other way, and draws some of the other parameters anew. */
function reversed(step: Step, operators: OperatorSpec[], random: Random): Step {
  return mapParameters(step, operators, (unit, parameter) => {
    const weakest = weakestUnit(parameter);
    if (weakest === null) return random.chance(0.5) ? random.next() : unit;
    if (weakest === 0 || weakest === 1 || random.chance(0.3)) return unit;
    return unit > weakest ? (weakest * (1 - unit)) / (1 - weakest) : 1 - (unit * (1 - weakest)) / weakest;
  });
}

/** `donor` is another recipe that does harm, and may give one of its steps. */
export function mutateSteps(steps: Step[], donor: Step[], family: string, space: RecipeSpace, random: Random): Step[] {
  const { operators, maxLength } = space;
  const at = random.int(steps.length);
  const droppable = range(steps.length).filter((place) =>
    steps.some((step, other) => other !== place && specOf(step, operators).family === family),
  );
  const dropped = (): Step[] => steps.toSpliced(random.pick(droppable), 1);
  const moved = (): Step =>
    mapParameters(steps[at], operators, (unit) => clamp(unit + MOVE_SIZE * random.normal(), 0, 1));
  const offered = donor.filter((step) => !steps.some(({ operator }) => operator === step.operator));
  const withOffered = (own: Step[]): Step[] => own.toSpliced(random.int(own.length + 1), 0, random.pick(offered));
  const canTake = offered.length > 0 && (steps.length < maxLength || droppable.length > 0);
  const mutations: [weight: number, mutate: () => Step[]][] = [
    [6, () => steps.with(at, moved())],
    [3, () => steps.with(at, reversed(steps[at], operators, random))],
    [4, () => steps.map((step) => reversed(step, operators, random))],
    [canTake ? 8 : 0, () => withOffered(steps.length < maxLength ? steps : dropped())],
    [2, () => steps.with(at, scaleStep(steps[at], STRENGTHENING, operators))],
    [steps.length < maxLength ? 6 : 0, () => withAnotherStep(steps, operators, random)],
    [droppable.length > 0 ? 4 : 0, () => withAnotherStep(dropped(), operators, random)],
    [droppable.length > 0 ? 1 : 0, dropped],
    [steps.length > 1 ? 1 : 0, () => random.shuffled(steps)],
  ];
  return random.weighted(mutations, ([weight]) => weight)[1]();
}
