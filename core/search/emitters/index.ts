import type { SearchSpace } from '../space.js';
import { choices } from './choices.js';
import { inCollectives } from './collectives.js';
import { corners } from './corners.js';
import { covering } from './covering.js';
import { crossover } from './crossover.js';
import type { Emitter } from './emitter.js';
import { familyLeaders } from './family-leaders.js';
import { mutation } from './mutation.js';
import { openEnded } from './open-ended.js';
import { randomRecipes } from './random.js';
import { seeds } from './seeds.js';
import { singleSteps } from './single-steps.js';

/** The emitters that the settings ask for, in the order in which each place is offered to them. */
export function emittersOf(space: SearchSpace): Emitter[] {
  if (space.settings.strategy === 'random') return [seeds, randomRecipes];
  if (space.openEnded) return [seeds, corners, singleSteps, openEnded];
  if (space.isFlat) return [seeds, covering, crossover, mutation];
  const children = space.settings.collectives ? [inCollectives([crossover, mutation])] : [crossover, mutation];
  return [seeds, corners, choices, singleSteps, familyLeaders, ...children];
}
