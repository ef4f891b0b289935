import { ranked, sum } from '../../util/arrays.js';
import { archiveScore, type Candidate, selectionScore } from '../candidate.js';
import type { SearchSpace } from '../space.js';
import type { OperatorPriors } from '../variation/operator-stats.js';
import { collectiveSurvivors, hasCollectives } from './collectives.js';
import { fitness, fitnessTerms, type Weights } from './fitness.js';

/** Of an open-ended search. */
const MOST_KEPT = 1000;

/** What a generation's candidates are judged against. */
interface Standard {
  generation: number;
  archive: Candidate[];
  /** The features of the recipes that novelty is measured against. */
  earlier: number[][];
  weights: Weights;
  priors: OperatorPriors;
}

interface Survivors {
  /** The elites, and then the fittest. */
  population: Candidate[];
  /** Those that an open-ended search keeps besides, as parents. */
  kept: Candidate[];
  /** Of the fittest. */
  meanDiversity: number;
}

export function survivorsOf(all: Candidate[], standard: Standard, space: SearchSpace): Survivors {
  const { generation, archive, earlier, weights, priors } = standard;
  const { settings } = space;
  const terms = fitnessTerms(all, archive, earlier, space);
  const termsOf = new Map(all.map((candidate, i) => [candidate, terms[i]]));
  const fitnessOf = (candidate: Candidate): number => fitness(termsOf.get(candidate) ?? terms[0], weights);
  const byFitness = ranked(all, fitnessOf);
  const fittest = byFitness.slice(0, settings.population);
  const ordered = [...new Set([...ranked(all, selectionScore).slice(0, settings.elites), ...byFitness])];
  return {
    population: hasCollectives(space)
      ? collectiveSurvivors(ordered, fitnessOf, generation, priors, space)
      : ordered.slice(0, settings.population),
    kept: space.openEnded ? ranked(all, archiveScore).slice(0, MOST_KEPT) : [],
    meanDiversity: sum(fittest.map((candidate) => (termsOf.get(candidate)?.diversity ?? 0) / fittest.length)),
  };
}
