import { ranked, uniqueBy } from '../../util/arrays.js';
import type { Candidate } from '../candidate.js';
import { rungsOf } from '../racing/rungs.js';
import type { SearchSpace } from '../space.js';

/** On fewer samples, recipes that differ often score alike. */
const LEAST_SAMPLES = 32;

/** Equal for children with the same operators that scored exactly alike on the same first samples. */
function behaviourOf({ id, parents, recipe, blocks, start = 0 }: Candidate): string {
  const first = blocks?.scores[0];
  if (parents.length === 0 || !first?.every((score) => score && score < 1)) return id;
  return JSON.stringify([
    recipe.steps.map(({ operator }) => operator).sort(),
    recipe.select,
    start,
    first,
    blocks?.losses[0],
  ]);
}

/**
 * Where a model or a column has steps, as trees and whole numbers do, most small mutations change no answer. Such
 * twins of the leader would fill the population and take its extra samples, so only the best measured one stays.
 */
export function withoutTwins(candidates: Candidate[], space: SearchSpace): Candidate[] {
  if (rungsOf(space)[0] < LEAST_SAMPLES) return candidates;
  const kept = new Set(
    uniqueBy(
      ranked(candidates, ({ counts }) => counts.samples),
      behaviourOf,
    ),
  );
  return candidates.filter((candidate) => kept.has(candidate));
}
