// The changed copies of one training sample.

import { isDeepStrictEqual } from 'node:util';
import { breed, seedPopulation, type TrainingSpace, withoutEmptyFamilies } from '../../core/hardening/population.js';
import { changeAtGate } from '../../core/hardening/repair.js';
import { type Gate, isGated, minFidelityOf } from '../../core/recipes/gate.js';
import type { Step } from '../../core/recipes/operator.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import { isNearAny } from '../../core/search/neighbours.js';
import { range } from '../../core/util/arrays.js';
import { deriveSeed, Random } from '../../core/util/random.js';
import type { ChangeInput, Operators } from '../../domains/domain.js';
import type { Changed } from '../../domains/operators.js';
import { noDonor } from '../../domains/operators.js';

/** The finalists alone would teach a few exact changes, and not the conditions around them. */
const SHARES = { finalist: 0.3, mutation: 0.5, random: 0.2 };
export type Origin = keyof typeof SHARES;
/** Recipes that are tried for one copy, before it is given up. */
const TRIES = 8;

export interface Copy extends Changed<unknown> {
  origin: Origin;
  steps: Step[];
}

export interface RecipeSource {
  /** For each round, the best first. */
  finalists: Recipe[][];
  space: Omit<TrainingSpace, 'evolvedShare'>;
  gate: Gate;
}

/** Gives the function that makes a copy, which follows from its input's seed alone. Null where no recipe is valid on it. */
export function copier(
  operators: Operators<unknown>,
  { finalists, space, gate }: RecipeSource,
): (input: Omit<ChangeInput<unknown>, 'donor'>, readDonor: () => Promise<unknown>) => Promise<Copy | null> {
  const population = withoutEmptyFamilies(seedPopulation(finalists.flat(), space));
  const placed = finalists.flatMap((round) => round.map(({ steps }, place) => ({ steps, place })));
  const draw = (origin: Origin, random: Random): Step[] =>
    origin === 'finalist'
      ? random.weighted(placed, ({ place }) => 1 / Math.sqrt(place + 1)).steps
      : breed(origin === 'mutation' ? population : null, { ...space, evolvedShare: 1 }, random).steps;

  return async (input, readDonor) => {
    for (const attempt of range(TRIES)) {
      const random = new Random('augment', input.seed, attempt);
      const origin = random.weighted(Object.keys(SHARES) as Origin[], (each) => SHARES[each]);
      const drawn = draw(origin, random);
      if (drawn.length === 0) continue;
      const other = drawn.some((step) => operators.borrows?.(step)) ? await readDonor() : undefined;
      const donor = other === undefined ? noDonor : () => other;
      const change = (steps: Step[]) =>
        operators.change([{ ...input, donor, seed: deriveSeed(input.seed, attempt) }], steps);
      const minFidelity = minFidelityOf(drawn, gate);
      // A finalist is at its gate already.
      const { steps, changed } =
        origin !== 'finalist' && isGated(drawn, gate)
          ? await changeAtGate(drawn, space.operators, minFidelity, change)
          : { steps: drawn, changed: await change(drawn) };
      const [copy] = changed;
      const isValid = copy.fidelity >= minFidelity && !isDeepStrictEqual(copy.sample, input.sample);
      if (isValid && !isNearAny({ steps }, space.rejected, space.operators)) return { ...copy, origin, steps };
    }
    return null;
  };
}
