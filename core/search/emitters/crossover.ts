import { childOf } from './child.js';
import type { Emitter } from './emitter.js';

/** The head of one parent and the tail of another. */
export const crossover: Emitter = (generation) => ({
  draw: (parents) => {
    const { space, random, mutator } = generation;
    const { first } = parents;
    if (!first || !random.chance(space.settings.crossoverRate)) return null;
    const second = parents.drawMate();
    if (second === first) return null;
    return childOf([first, second], () => mutator.crossover(first.recipe.steps, second.recipe.steps), generation);
  },
});
