import { expect, test } from 'vitest';
import { breed, seedPopulation, withChildren } from '../../../core/hardening/population.js';
import { changeAtGate, validity } from '../../../core/hardening/repair.js';
import { fitsOperators } from '../../../core/recipes/recipe.js';
import { isNearAny } from '../../../core/search/neighbours.js';
import { range, sum } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { FAMILIES, OPERATORS, step } from '../search/landscape.js';

const space = { operators: OPERATORS, maxLength: 4, evolvedShare: 0.9, rejected: [] };
/** A model whose one weakness is this operator. */
const harmBy = (name: string) => (steps) => steps.find(({ operator }) => operator === name)?.parameters.strength ?? 0;

function evolve(start, harm, random: Random) {
  let [population, drawn] = [start, []];
  for (const _ of range(60)) {
    const children = range(12).map(() => breed(population, space, random));
    const scores = children.map(({ steps }) => harm(steps));
    population &&= withChildren(population, children, scores);
    drawn = [...drawn, ...children];
  }
  return { population, drawn, harm: sum(drawn.slice(-120).map(({ steps }) => harm(steps))) / 120 };
}

test.each([0, 1, 2])('recipes follow a weakness as it moves, and random ones do not (seed %i)', (seed) => {
  const random = new Random(seed);
  const first = evolve(seedPopulation([], space), harmBy('blur1'), random);
  const second = evolve(first.population, harmBy('noise2'), random);
  expect(Math.min(first.harm, second.harm)).toBeGreaterThan(0.6);
  expect(evolve(null, harmBy('blur1'), random).harm).toBeLessThan(0.3);
  for (const { steps, family } of [...first.drawn, ...second.drawn]) {
    expect(fitsOperators({ steps }, OPERATORS) && steps.length <= space.maxLength).toBe(true);
    expect(steps.some(({ operator }) => operator.startsWith(family))).toBe(true);
  }
});

test('random recipes have every length, and each family alike', () => {
  const random = new Random(0);
  const drawn = range(2000).map(() => breed(null, space, random));
  expect(new Set(drawn.map(({ steps }) => steps.length))).toEqual(new Set([1, 2, 3, 4]));
  for (const name of FAMILIES) expect(drawn.filter(({ family }) => family === name).length / 2000).toBeCloseTo(0.25, 1);
});

test("a search's finalist joins the families of its steps", () => {
  const seeded = seedPopulation([{ steps: [step('blur0'), step('noise1')] }], space);
  expect(FAMILIES.map((family) => seeded[family].length)).toEqual([1, 1, 0, 0]);
});

test.each([0, 0.9])('nothing like a rejected recipe is drawn, at an evolved share of %d', (evolvedShare) => {
  const rejected = [{ steps: [step('blur0')] }];
  const random = new Random(0);
  const drawn = (list) =>
    range(600).map(() => breed(seedPopulation(rejected, space), { ...space, evolvedShare, rejected: list }, random));
  const isLike = (child) => isNearAny(child, rejected, OPERATORS);
  expect([drawn([]).some(isLike), drawn(rejected).some(isLike)]).toEqual([true, false]);
});

test.each([0.2, 0.9])('a recipe of strength %d is brought to the edge of the gate', async (strength) => {
  const change = async ([{ parameters }]) => [{ fidelity: 1 - 0.8 * parameters.strength ** 2 }];
  const { steps, changed } = await changeAtGate([step('blur0', strength)], OPERATORS, 0.8, change);
  expect(changed).toEqual(await change(steps));
  expect(changed[0].fidelity).toBeCloseTo(0.83, 1);
});

test('a change counts wholly inside the gate, hardly as mush, and not at all if it breaks a hard rule', () => {
  expect([0.9, 0.8, 0.2, 0].map((fidelity) => validity(fidelity, 0.8))).toEqual([1, 1, expect.closeTo(0.016, 2), 0]);
});
