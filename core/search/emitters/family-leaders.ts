import { archiveOf, leadersOf } from '../archive.js';
import { childOf } from './child.js';
import type { Emitter } from './emitter.js';

const SHARE = 0.1;

/** Tunes a family's best recipe and adds no step to it, so that each family has a good one of its own to show. */
export const familyLeaders: Emitter = (generation) => {
  const { candidates, space, random, priors, mutator } = generation;
  const leaders = leadersOf(archiveOf(candidates, space), space);
  return {
    draw: () => {
      if (leaders.length === 0 || !random.chance(SHARE)) return null;
      const leader = random.weighted(leaders, ({ recipe }) => priors.drawWeight(priors.spec(recipe.steps[0])));
      return childOf([leader], () => mutator.tune(leader.recipe.steps), generation);
    },
  };
};
