import { range, ranked } from '../../util/arrays.js';
import { selectionScore } from '../candidate.js';
import { collectivesOf, SHARES } from '../selection/collectives.js';
import { Parents } from '../selection/parents.js';
import { childOf } from './child.js';
import { drawFrom, type Emitter, type Proposal } from './emitter.js';

/** The chance that a mate comes from any collective, and not from the first parent's. */
const MIGRATION = 0.7;

/** Gives each place to one collective, the stronger more often, and runs `emitters` on its members. */
export function inCollectives(emitters: Emitter[]): Emitter {
  return (generation) => {
    const { population, space, random, priors, mutator } = generation;
    const collectives = collectivesOf(population, priors);
    if (collectives.length === 0) return {};
    const emitted = emitters.map((emitter) => emitter(generation));
    const outsiders = space.operators.filter(({ family }) => collectives.every((each) => each.family !== family));
    /** For an erased collective: another one's best, led by a family that has no collective. */
    const refill = (): Proposal => {
      const [best] = ranked(random.pick(collectives).members, selectionScore);
      return childOf([best], () => mutator.insert(best.recipe.steps, mutator.stepFor([], outsiders), 0.5), generation);
    };
    const ranks = range(outsiders.length > 0 ? SHARES.length : collectives.length);
    return {
      draw: () => {
        const own = collectives[random.weighted(ranks, (rank) => SHARES[rank])];
        if (!own) return refill();
        const mates = random.chance(MIGRATION) ? random.pick(collectives) : own;
        return drawFrom(emitted, new Parents(own.members, mates.members, space.settings, random));
      },
    };
  };
}
