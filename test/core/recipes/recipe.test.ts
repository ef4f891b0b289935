import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  describeSelection,
  fromUnit,
  isSelected,
  recipeId,
  scaleStep,
  toUnit,
  withoutExcluded,
} from '../../../core/recipes/recipe.js';
import { varySelection } from '../../../core/search/variation/genome.js';
import { range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { OPERATORS, step } from '../search/landscape.js';

test('a parameter stays in range, survives JSON, and keeps its value through its place in the range', () => {
  fc.assert(
    fc.property(
      fc.constantFrom(...OPERATORS[0].parameters),
      fc.double({ min: -1, max: 2, noNaN: true }),
      (parameter, unit) => {
        const value = fromUnit(parameter, unit);
        expect(value >= parameter.min && value <= parameter.max).toBe(true);
        expect(JSON.parse(JSON.stringify(value))).toBe(value);
        expect(fromUnit(parameter, toUnit(parameter, value))).toBe(value);
      },
    ),
    { seed: 1 },
  );
});

test('scaling moves only strengths, and only within their range', () => {
  expect([0.5, 10].map((factor) => scaleStep(step('blur0'), factor, OPERATORS))).toEqual([
    step('blur0', 0.25),
    step('blur0', 1),
  ]);
});

test('an id follows the values of a recipe, not the order of its keys', () => {
  const reordered = { steps: [{ parameters: { count: 1, period: 4, strength: 0.5 }, operator: 'blur0' }] };
  expect(recipeId(reordered)).toBe(recipeId({ steps: [step('blur0')] }));
  expect(recipeId(reordered)).not.toBe(recipeId({ steps: [step('blur0', 0.6)] }));
});

test('exclude takes families and names, and refuses a misspelt one or all of them', () => {
  expect(withoutExcluded(OPERATORS, ['blur', 'noise0', 'hue'], ['hue'])).toHaveLength(8);
  expect(() => withoutExcluded(OPERATORS, ['wether'], [])).toThrow(/Did you mean "weather"/);
  expect(() => withoutExcluded(OPERATORS.slice(0, 3), ['blur'], [])).toThrow(/leaves no operator/);
});

test('a recipe may evolve to select a subgroup, and then meets only its members', () => {
  const where = { sex: 'f', region: 'south' };
  const space = { settings: { select: ['group'] }, subgroups: [where] };
  const random = new Random('selection');
  const { select } = range(100)
    .map(() => varySelection({ steps: [] }, space, random))
    .find((recipe) => recipe.select);
  const groups = { sex: ['f', 'f', 'm'], region: ['south', 'north', 'south'] };
  expect(range(3).map((sample) => isSelected(select, { labels: [], margins: [], groups }, sample))).toEqual([
    true,
    false,
    false,
  ]);
  expect(describeSelection(select, [])).toBe(', where region = south and sex = f');
});
