import type { Step } from '../../recipes/operator.js';
import { sigmoid } from '../../statistics/algebra.js';
import { ranked } from '../../util/arrays.js';
import type { Random } from '../../util/random.js';
import { archiveScore, type Candidate, objectiveOf } from '../candidate.js';
import type { SearchSpace } from '../space.js';
import { jitterStep } from '../variation/genome.js';

// An open-ended search keeps what it has tried and may breed from any of it, as the Darwin Gödel Machine does.

const MOST_KEPT = 1000;
/** Wide, since a generator's parameters are mostly small whole numbers. */
const STEP_SIZES = [0.12, 0.25];

/** Good candidates are drawn more often, and less often with each child that they have had. */
export function parentWeight(score: number, children: number): number {
  return sigmoid(10 * (score - 0.5)) / (1 + children);
}

export function drawParent(all: Candidate[], random: Random): Candidate {
  const children = new Map<string, number>();
  for (const id of all.flatMap(({ parents }) => parents)) children.set(id, (children.get(id) ?? 0) + 1);
  return random.weighted(all, (candidate) => parentWeight(objectiveOf(candidate), children.get(candidate.id) ?? 0));
}

export function stepsNear({ recipe }: Candidate, { operators }: SearchSpace, random: Random): Step[] {
  const size = random.pick(STEP_SIZES);
  return recipe.steps.map((step) => jitterStep(step, size, operators, random));
}

/** The candidates that stay in the state although they are in neither the population nor the archive. */
export function keptOf(all: Candidate[], { openEnded }: SearchSpace): Candidate[] {
  return openEnded ? ranked(all, archiveScore).slice(0, MOST_KEPT) : [];
}
