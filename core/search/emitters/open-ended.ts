import { sigmoid } from '../../statistics/algebra.js';
import { groupBy } from '../../util/arrays.js';
import { type Candidate, objectiveOf } from '../candidate.js';
import { jitterStep } from '../variation/genome.js';
import { childOf } from './child.js';
import type { Emitter } from './emitter.js';

/** Wide, since a generator's parameters are mostly small whole numbers. */
const JITTER_SIZES = [0.12, 0.25];

/** Good candidates are drawn more often, and less often with each child that they have had. */
export function parentWeight(score: number, children: number): number {
  return sigmoid(10 * (score - 0.5)) / (1 + children);
}

/** Varies any candidate that the search has kept, not only the population's, as the Darwin Gödel Machine does. */
export const openEnded: Emitter = (generation) => {
  const { candidates, space, random } = generation;
  const parentIds = candidates.flatMap(({ parents }) => parents);
  const children = groupBy(parentIds, (id) => id);
  const weightOf = (each: Candidate): number => parentWeight(objectiveOf(each), children.get(each.id)?.length ?? 0);
  if (candidates.length === 0) return {};
  return {
    draw: () => {
      const parent = random.weighted(candidates, weightOf);
      const vary = () => {
        const size = random.pick(JITTER_SIZES);
        return parent.recipe.steps.map((step) => jitterStep(step, size, space.operators, random));
      };
      return childOf([parent], vary, generation);
    },
  };
};
