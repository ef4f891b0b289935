import { recipeId } from '../../recipes/recipe.js';
import { range } from '../../util/arrays.js';
import type { Offspring } from '../candidate.js';
import { isNearAny } from '../neighbours.js';
import { Parents } from '../selection/parents.js';
import type { SearchSpace } from '../space.js';
import { drawFrom, type Emitter, type Generation, type Proposal } from './emitter.js';

const TRIES_FOR_A_NEW_RECIPE = 8;

/** The first generation may be twice as large as the others, to try every operator once. */
export function sizeOf(generation: number, { settings, operators, isFlat }: SearchSpace): number {
  const isSweep = generation === 1 && settings.strategy === 'genetic' && !isFlat;
  return isSweep
    ? Math.max(settings.population, Math.min(operators.length, 2 * settings.population))
    : settings.population;
}

/** A generation's new recipes. A place that no emitter takes stays empty. */
export function fill(generation: Generation, emitters: Emitter[]): Offspring[] {
  const { number, space, random, population, tried } = generation;
  const emitted = emitters.map((emitter) => emitter(generation));
  const drawNew = (): Proposal[] => {
    for (let tries = 1; ; tries++) {
      const proposal = drawFrom(emitted, new Parents(population, population, space.settings, random));
      if (!proposal) return [];
      const id = recipeId(proposal.recipe);
      const isUnwanted = tried.has(id) || isNearAny(proposal.recipe, space.rejected ?? [], space.operators);
      if (isUnwanted && tries < TRIES_FOR_A_NEW_RECIPE) continue;
      tried.add(id);
      return [proposal];
    }
  };
  const extra = emitted.flatMap((each) => each.extra ?? []);
  const fixed = emitted.flatMap((each) => each.fixed ?? []);
  const drawn = range(Math.max(0, sizeOf(number, space) - fixed.length)).flatMap(drawNew);
  return [...extra, ...fixed, ...drawn].map((proposal, slot) => ({ ...proposal, id: `${number}.${slot}` }));
}
