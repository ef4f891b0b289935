import type { OperatorSpec, Step } from '../../recipes/operator.js';
import { fromUnit, mapParameters, type Recipe, type Selection } from '../../recipes/recipe.js';
import { clamp, uniqueBy } from '../../util/arrays.js';
import type { Random } from '../../util/random.js';
import type { Genome } from '../candidate.js';
import type { SearchSpace } from '../space.js';

const HEADROOM = { min: 0, max: 4, start: 1.1, step: 0.3, chance: 0.25 };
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
  const kind = random.pick(kinds);
  if (kind === 'group') {
    return space.subgroups?.length
      ? { steps: recipe.steps, select: { kind, where: random.pick(space.subgroups) } }
      : recipe;
  }
  const select: Selection =
    kind === 'class'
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

export function varyHeadroom(headroom: number, random: Random): number {
  if (!random.chance(HEADROOM.chance)) return headroom;
  return clamp(headroom + HEADROOM.step * random.normal(), HEADROOM.min, HEADROOM.max);
}
