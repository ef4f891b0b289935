import { expect, test } from 'vitest';
import { freshLeaders, poolRecipes } from '../../../core/verdict/pooling.js';

const of = (...names: string[]) => ({ recipe: { steps: names.map((operator) => ({ operator, parameters: {} })) } });
const named = (list) =>
  list.map(({ recipe, foundAgainst }) => `${recipe.steps.map((step) => step.operator).join('+')} ${foundAgainst}`);

const found = poolRecipes(
  [
    { group: 'original', confirmed: [of('fog')], fresh: [of('blur', 'fog'), of('blur')] },
    { group: 'hardened', confirmed: [], fresh: [of('fog'), of('snow')] },
  ],
  [of('rain')],
);

test("every model meets all confirmed challenges and each fresh search's first, once", () => {
  expect(named(found.pooled)).toEqual(['fog original', 'rain hardened', 'blur+fog original']);
  expect(named(found.fresh)).toEqual(['blur+fog original', 'blur original', 'fog hardened', 'snow hardened']);
});

test('only fresh recipes lead, and a family only by a recipe of its own', () => {
  const operators = ['blur', 'fog', 'snow', 'rain'].map((name) => ({
    name,
    family: name === 'blur' ? 'blur' : 'weather',
  }));
  const { overall, byFamily } = freshLeaders([found.pooled[1], ...found.fresh], found, operators);
  expect(named(overall)).toEqual(['blur+fog original', 'blur original', 'fog hardened']);
  expect(named(byFamily)).toEqual(['blur original', 'fog hardened']);
});
