import { childOf } from './child.js';
import type { Emitter } from './emitter.js';

/** Takes every place that it is offered, once there is a population. */
export const mutation: Emitter = (generation) => ({
  draw: ({ first }) => first && childOf([first], generation.mutator.mutation(first.recipe.steps), generation),
});
