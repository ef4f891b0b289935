import { clamp, sum } from '../collections.js';
import type { SearchConfig } from '../config.js';
import type { OperatorSpec } from '../operator.js';
import { type Recipe, specOf, toUnit } from '../recipe.js';
import { jaccardDistance } from '../statistics/index.js';
import { type Candidate, challengeOf, type SearchSpace } from './candidate.js';

export type Weights = SearchConfig['weights'];
export type FitnessTerms = Record<keyof Weights, number>;

const NOVELTY_NEIGHBOURS = 5;

export function fitness(terms: FitnessTerms, weights: Weights): number {
  return (
    weights.challenge * terms.challenge +
    weights.diversity * terms.diversity -
    weights.complexity * terms.complexity +
    weights.novelty * terms.novelty
  );
}

/** Moves weight from challenge to diversity while the population is less diverse than wanted, and back. */
export function adaptWeights(weights: Weights, meanDiversity: number, target: number): Weights {
  const diversity = clamp(weights.diversity * Math.exp(target - meanDiversity), 0.05, 0.6);
  return { ...weights, diversity, challenge: 0.9 - diversity };
}

/** Per family, 0 if the recipe has none of it, else from 0.5 to 1 by the strength of its strongest step. */
export function featuresOf(recipe: Recipe, operators: OperatorSpec[]): number[] {
  const strengths = new Map(operators.map(({ family }) => [family, 0]));
  for (const step of recipe.steps) {
    const { family, parameters } = specOf(step, operators);
    const distances = parameters.map((each) =>
      each.weakest === undefined ? 0 : Math.abs(toUnit(each, step.parameters[each.name]) - toUnit(each, each.weakest)),
    );
    strengths.set(family, Math.max(strengths.get(family) ?? 0, 0.5 + Math.max(0, ...distances) / 2));
  }
  return [...strengths.values()];
}

export function featureDistance(a: number[], b: number[]): number {
  return Math.sqrt(sum(a.map((value, i) => (value - b[i]) ** 2)) / a.length);
}

export function noveltyOf(features: number[], earlier: number[][]): number {
  const distances = earlier.map((other) => featureDistance(features, other)).sort((a, b) => a - b);
  const nearest = distances.slice(0, NOVELTY_NEIGHBOURS);
  return nearest.length > 0 ? sum(nearest) / nearest.length : 1;
}

interface Profile {
  id: string;
  features: number[];
  samples: number;
  /** The failures among the first `samples` samples. */
  failures(samples: number): Set<string>;
}

function profileOf({ id, recipe, tally }: Candidate, operators: OperatorSpec[]): Profile {
  const sets = new Map<number, Set<string>>();
  const failures = (samples: number): Set<string> => {
    const set = sets.get(samples) ?? new Set(tally.failures.filter(([position]) => position < samples).map(String));
    sets.set(samples, set);
    return set;
  };
  return { id, features: featuresOf(recipe, operators), samples: tally.samples, failures };
}

function diversityOf(profile: Profile, archive: Profile[]): number {
  let [byFailures, byFeatures] = [profile.failures(profile.samples).size > 0 ? 1 : 0, 1];
  for (const other of archive) {
    if (other.id === profile.id) continue;
    const shared = Math.min(profile.samples, other.samples);
    byFailures = Math.min(byFailures, jaccardDistance(profile.failures(shared), other.failures(shared)) ?? 0);
    byFeatures = Math.min(byFeatures, featureDistance(profile.features, other.features));
  }
  return (byFailures + byFeatures) / 2;
}

/** `earlier` holds the features of recipes from earlier generations and collections. */
export function fitnessTerms(
  candidates: Candidate[],
  archive: Candidate[],
  earlier: number[][],
  { operators, settings }: SearchSpace,
): FitnessTerms[] {
  const members = archive.map((member) => profileOf(member, operators));
  return candidates.map((candidate) => {
    const profile = profileOf(candidate, operators);
    return {
      challenge: challengeOf(candidate),
      diversity: diversityOf(profile, members),
      complexity: candidate.recipe.steps.length / settings.maxLength,
      novelty: settings.weights.novelty > 0 ? noveltyOf(profile.features, earlier) : 0,
    };
  });
}
