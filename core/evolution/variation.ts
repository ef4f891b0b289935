import { clamp, range, uniqueBy } from '../collections.js';
import type { OperatorSpec, Step } from '../operator.js';
import type { Random } from '../random.js';
import { fromUnit, mapParameters, type Recipe, type Selection, scaleStep } from '../recipe.js';
import type { Genome, SearchSpace } from './candidate.js';

const HEADROOM = { min: 0, max: 4, start: 1.2, step: 0.35 };
/** Some optima are narrow (a pattern's frequency) and some far away, so steps come in several sizes. */
const STEP_SIZES = [0.03, 0.1, 0.1, 0.3];
const SELECTION_CHANCE = 0.1;

export function randomStep(operator: OperatorSpec, random: Random): Step {
  const entries = operator.parameters.map((parameter) => [parameter.name, fromUnit(parameter, random.next())]);
  return { operator: operator.name, parameters: Object.fromEntries(entries) };
}

export function randomRecipe(operators: OperatorSpec[], maxLength: number, random: Random): Recipe {
  const chosen = random.shuffled(operators).slice(0, 1 + random.int(maxLength));
  return { steps: chosen.map((operator) => randomStep(operator, random)) };
}

export function genomeOf(recipe: Recipe): Genome {
  return { recipe, headroom: HEADROOM.start };
}

/** Now and then gives a recipe a new rule for selecting samples, or takes its rule away. */
export function varySelection(recipe: Recipe, space: SearchSpace, random: Random): Recipe {
  const kinds = space.settings.select;
  if (kinds.length === 0 || !random.chance(SELECTION_CHANCE)) return recipe;
  if (recipe.select && random.chance(0.5)) return { steps: recipe.steps };
  const select: Selection =
    random.pick(kinds) === 'class'
      ? { kind: 'class', label: random.pick(space.labels) }
      : { kind: 'low-margin', below: random.pick([0.25, 0.5, 0.75, 0.9]) };
  return { steps: recipe.steps, select };
}

/** Folds a value back into 0..1, as a mirror at each end would. */
export function reflect(unit: number): number {
  const folded = Math.abs(unit) % 2;
  return folded > 1 ? 2 - folded : folded;
}

export function jitterStep(step: Step, size: number, operators: OperatorSpec[], random: Random): Step {
  return mapParameters(step, operators, (unit) => reflect(unit + size * random.normal()));
}

/** Joins the head of one parent to the tail of the other. */
export function splice(head: Step[], headCut: number, tail: Step[], tailCut: number): Step[] {
  return uniqueBy([...head.slice(0, headCut), ...tail.slice(tailCut)], (step) => step.operator);
}

export function crossover(first: Genome, second: Genome, space: SearchSpace, random: Random): Genome {
  const [head, tail] = [first.recipe.steps, second.recipe.steps];
  const steps = splice(head, 1 + random.int(head.length), tail, random.int(tail.length));
  return {
    recipe: { ...first.recipe, steps: steps.slice(0, space.settings.maxLength) },
    headroom: (first.headroom + second.headroom) / 2,
  };
}

function mutateSteps(steps: Step[], space: SearchSpace, random: Random): Step[] {
  const { operators, settings } = space;
  const at = random.int(steps.length);
  const unused = operators.filter(({ name }) => !steps.some((step) => step.operator === name));
  const fresh = (): Step => randomStep(random.pick(unused), random);
  const moves: [weight: number, move: () => Step[]][] = [
    [6, () => steps.with(at, jitterStep(steps[at], random.pick(STEP_SIZES), operators, random))],
    [
      unused.length > 0 && steps.length < settings.maxLength ? 3 : 0,
      // A newcomer at full strength would crowd out what already works.
      () => steps.toSpliced(random.int(steps.length + 1), 0, scaleStep(fresh(), random.between(0.3, 1), operators)),
    ],
    [steps.length > 1 ? 1 : 0, () => steps.toSpliced(at, 1)],
    [unused.length > 0 && steps.length > 1 ? 2 : 0, () => steps.with(at, fresh())],
    [at + 1 < steps.length ? 1 : 0, () => steps.with(at, steps[at + 1]).with(at + 1, steps[at])],
  ];
  return random.pick(moves.flatMap(([weight, move]) => range(weight).map(() => move)))();
}

export function mutate(parent: Genome, space: SearchSpace, random: Random): Genome {
  const recipe = { ...parent.recipe, steps: mutateSteps(parent.recipe.steps, space, random) };
  return {
    recipe: varySelection(recipe, space, random),
    headroom: clamp(parent.headroom + HEADROOM.step * random.normal(), HEADROOM.min, HEADROOM.max),
  };
}
