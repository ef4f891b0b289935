import { groupBy, ranked, sum } from '../../util/arrays.js';
import { type Candidate, selectionScore } from '../candidate.js';
import type { SearchSpace } from '../space.js';
import type { OperatorPriors } from '../variation/operator-stats.js';

/** Of a generation's children, from the collective with the strongest member down. */
export const SHARES = [0.5, 0.25, 0.15, 0.1];
const GENERATIONS_PER_CULL = 5;

/** A sub-evolver: the candidates that are led by one family. A child that drifts to another family migrates there. */
interface Collective {
  family: string;
  members: Candidate[];
}

export function hasCollectives({ settings }: SearchSpace): boolean {
  return settings.strategy === 'genetic' && settings.collectives;
}

/** The strongest few, by their best members. The members keep their order. */
export function collectivesOf(candidates: Candidate[], priors: OperatorPriors): Collective[] {
  const groups = groupBy(candidates, ({ recipe }) => priors.leadFamily(recipe));
  const all = [...groups].map(([family, members]) => ({ family, members }));
  return ranked(all, ({ members }) => Math.max(...members.map(selectionScore))).slice(0, SHARES.length);
}

/** The place of the collective with the lowest mean fitness. */
export function weakestOf(fitnesses: number[][]): number {
  const means = fitnesses.map((each) => sum(each) / each.length);
  return means.indexOf(Math.min(...means));
}

/**
 * Shares the population out among the collectives. Every few generations the weakest is erased, and the next
 * generation fills its place from the others' best. `candidates` has the elites first, and then the fittest.
 */
export function collectiveSurvivors(
  candidates: Candidate[],
  fitnessOf: (candidate: Candidate) => number,
  generation: number,
  priors: OperatorPriors,
  { settings }: SearchSpace,
): Candidate[] {
  const collectives = collectivesOf(candidates, priors);
  const places = Math.ceil(settings.population / collectives.length);
  const groups = collectives.map(({ members }) =>
    [...new Set([...ranked(members, selectionScore).slice(0, settings.elites), ...members])].slice(0, places),
  );
  if (generation % GENERATIONS_PER_CULL === 0 && groups.length > 2) {
    // The leader's collective may be the least diverse, but it is never the one to go.
    groups.splice(1 + weakestOf(groups.slice(1).map((members) => members.map(fitnessOf))), 1);
  }
  return groups.flat();
}
