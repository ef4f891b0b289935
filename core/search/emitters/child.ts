import type { Step } from '../../recipes/operator.js';
import type { Candidate } from '../candidate.js';
import { ancestorsOf } from '../racing/phylogeny.js';
import { varyHeadroom, varySelection } from '../variation/genome.js';
import type { Generation, Proposal } from './emitter.js';

/** How many variations the surrogate chooses a child from. */
const SCREENED = 4;

/** A child with the steps that `vary` makes, and the rest of its first parent's genome, varied too. */
export function childOf(parents: Candidate[], vary: () => Step[], { screen, space, random }: Generation): Proposal {
  const [first] = parents;
  const { steps, ...forecast } = screen(vary, SCREENED);
  return {
    recipe: varySelection({ ...first.recipe, steps }, space, random),
    headroom: varyHeadroom(first.headroom, random),
    origin: parents.length > 1 ? 'crossover' : 'mutation',
    parents: parents.map(({ id }) => id),
    ancestors: ancestorsOf(first),
    ...forecast,
  };
}
