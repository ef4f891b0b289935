import type { Recipe } from '../../recipes/recipe.js';
import type { Random } from '../../util/random.js';
import type { Candidate, Offspring } from '../candidate.js';
import type { Parents } from '../selection/parents.js';
import type { SearchSpace } from '../space.js';
import { genomeOf } from '../variation/genome.js';
import type { Mutator } from '../variation/mutator.js';
import type { OperatorPriors } from '../variation/operator-stats.js';
import type { Screen } from '../variation/surrogate.js';

/** A new recipe, before the scheduler gives it an id. */
export type Proposal = Omit<Offspring, 'id'>;

/** What the emitters know of the generation that they fill. */
export interface Generation {
  /** From 1. */
  number: number;
  space: SearchSpace;
  /** All emitters draw from this one stream, so their order is part of what a seed gives. */
  random: Random;
  /** Best first, by fitness. */
  population: Candidate[];
  /** The population and the archive. */
  candidates: Candidate[];
  /** Recipes from an earlier search. */
  inherited: Recipe[];
  /** The user's own. */
  injected: Recipe[];
  /** The ids of the recipes that a draw should not repeat. */
  tried: Set<string>;
  priors: OperatorPriors;
  mutator: Mutator;
  screen: Screen;
}

/** Fills one place, or leaves it to the next emitter with null. */
export type Draw = (parents: Parents) => Proposal | null;

/** A source of new recipes. It keeps nothing between generations, so a search goes on from its stored state alone. */
export type Emitter = (generation: Generation) => {
  /** Each of these takes a place, before any is drawn. */
  fixed?: Proposal[];
  /** These come on top of the generation's size. */
  extra?: Proposal[];
  draw?: Draw;
};

/** The proposal of the first emitter that takes the place. */
export function drawFrom(emitted: ReturnType<Emitter>[], parents: Parents): Proposal | null {
  for (const { draw } of emitted) {
    const proposal = draw?.(parents);
    if (proposal) return proposal;
  }
  return null;
}

export function withoutParents(recipe: Recipe, origin: Proposal['origin']): Proposal {
  return { ...genomeOf(recipe), origin, parents: [] };
}
