import type { z } from 'zod';
import { suggest } from '../config/check.js';
import { recipeSchema } from '../run/changes.js';
import { describeWhere, isMember } from '../samples/subgroups.js';
import type { Baseline } from '../samples/target.js';
import { clamp } from '../util/arrays.js';
import { UserError } from '../util/errors.js';
import { hashOf } from '../util/hash.js';
import type { OperatorSpec, ParameterSpec, Step } from './operator.js';

export { recipeSchema };
export type Recipe = z.output<typeof recipeSchema>;
export type Selection = NonNullable<Recipe['select']>;

export function recipeId(recipe: Recipe): string {
  return hashOf(recipe).slice(0, 8);
}

/** Equal for recipes that differ only in the order and the parameters of their steps. */
export function outlineOf({ steps, select }: Recipe): string {
  return JSON.stringify([steps.map(({ operator }) => operator).sort(), select]);
}

export function isSelected(
  selection: Selection | undefined,
  { labels, margins, groups }: Pick<Baseline, 'labels' | 'margins' | 'groups'>,
  sample: number,
): boolean {
  if (!selection) return true;
  if (selection.kind === 'group') return isMember(selection.where, groups, sample);
  return selection.kind === 'class' ? labels[sample] === selection.label : margins[sample] < selection.below;
}

export function describeSelection(selection: Selection | undefined, classNames: string[]): string {
  if (!selection) return '';
  if (selection.kind === 'group') return `, where ${describeWhere(selection.where)}`;
  if (selection.kind === 'class') return `, on samples of class ${classNames[selection.label]}`;
  return `, on samples where the model's top two classes are within ${Math.round(selection.below * 100)} points`;
}

/** A parameter's place in its range, 0 to 1. */
export function toUnit(parameter: ParameterSpec, value: number): number {
  const { min, max, log } = parameter;
  if (min === max) return 0;
  return log ? Math.log(value / min) / Math.log(max / min) : (value - min) / (max - min);
}

/** Values keep four digits, so that a recipe reads well and prints as it runs. */
export function fromUnit(parameter: ParameterSpec, unit: number): number {
  const { min, max, log, integer } = parameter;
  const value = log ? min * (max / min) ** unit : min + (max - min) * unit;
  // Adding zero turns -0, which JSON cannot hold, into 0.
  return clamp(integer ? Math.round(value) : Number(value.toPrecision(4)), min, max) + 0;
}

export function specOf(step: Step, operators: OperatorSpec[]): OperatorSpec {
  const spec = operators.find(({ name }) => name === step.operator);
  if (spec) return spec;
  throw new UserError(`The operator "${step.operator}" is not loaded. If it is your own, set AEB_OPERATORS.`);
}

export function mapParameters(
  step: Step,
  operators: OperatorSpec[],
  change: (unit: number, parameter: ParameterSpec) => number,
): Step {
  const entries = specOf(step, operators).parameters.map((parameter) => {
    const unit = toUnit(parameter, step.parameters[parameter.name]);
    return [parameter.name, fromUnit(parameter, change(unit, parameter))];
  });
  return { operator: step.operator, parameters: Object.fromEntries(entries) };
}

/** Multiplies a step's strengths, as distances from their weakest values, within their ranges. */
export function scaleStep(step: Step, factor: number, operators: OperatorSpec[]): Step {
  return mapParameters(step, operators, (unit, parameter) => {
    if (parameter.weakest === undefined) return unit;
    const weakest = toUnit(parameter, parameter.weakest);
    return weakest + (unit - weakest) * factor;
  });
}

export function familiesOf(recipe: Recipe, operators: OperatorSpec[]): string[] {
  return [...new Set(recipe.steps.map((step) => specOf(step, operators).family))].sort();
}

const namesOf = (named: { name: string }[]): string[] => named.map(({ name }) => name);

function problemOf({ steps }: Recipe, operators: OperatorSpec[]): string | null {
  for (const [place, { operator, parameters }] of steps.entries()) {
    const spec = operators.find(({ name }) => name === operator);
    if (!spec)
      return `uses "${operator}", which is not among this run's conditions. ${suggest(operator, namesOf(operators))}`;
    if (steps.findIndex((step) => step.operator === operator) < place)
      return `uses ${operator} twice. Keep one of the two steps.`;
    const stray = Object.keys(parameters).find((given) => !spec.parameters.some(({ name }) => name === given));
    if (stray) return `gives ${operator} an unknown "${stray}". ${suggest(stray, namesOf(spec.parameters))}`;
    const wrong = spec.parameters.find(({ name, min, max, absent }) => {
      const value = parameters[name] ?? absent;
      return !(value >= min && value <= max);
    });
    if (wrong) return `needs "${wrong.name}" of ${operator} from ${wrong.min} to ${wrong.max} (${wrong.unit}).`;
  }
  return null;
}

/** Whether a recipe from elsewhere uses only these operators, each once and within its ranges. */
export function fitsOperators(recipe: Recipe, operators: OperatorSpec[]): boolean {
  return problemOf(recipe, operators) === null;
}

export function checkRecipe(recipe: Recipe, operators: OperatorSpec[], maxLength: number): void {
  const problem =
    recipe.steps.length > maxLength
      ? `has more steps than search.maxLength (${maxLength}). Shorten it.`
      : problemOf(recipe, operators);
  if (problem) throw new UserError(`The recipe ${problem}`);
}

export function withoutExcluded<T extends OperatorSpec>(operators: T[], exclude: string[], unusable: string[]): T[] {
  const known = [...new Set([...operators.map(({ family }) => family), ...namesOf(operators)])];
  for (const word of exclude) {
    if (known.includes(word) || unusable.includes(word)) continue;
    throw new UserError(`search.exclude names "${word}", which is no family or operator. ${suggest(word, known)}`);
  }
  const kept = operators.filter(({ name, family }) => !exclude.includes(name) && !exclude.includes(family));
  if (kept.length === 0) throw new UserError('search.exclude leaves no operator. Take a family off the list.');
  return kept;
}
