import type { SearchConfig } from '../../config/schema.js';
import type { OperatorSpec } from '../../recipes/operator.js';
import { type Recipe, specOf, toUnit } from '../../recipes/recipe.js';
import { clamp, sum } from '../../util/arrays.js';
import { type Candidate, FAILURE_WINDOW, selectionScore } from '../candidate.js';
import type { SearchSpace } from '../space.js';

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
  let squares = 0;
  for (let i = 0; i < a.length; i++) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return Math.sqrt(squares / a.length);
}

export function noveltyOf(features: number[], earlier: number[][]): number {
  const distances = earlier.map((other) => featureDistance(features, other)).sort((a, b) => a - b);
  const nearest = distances.slice(0, NOVELTY_NEIGHBOURS);
  return nearest.length > 0 ? sum(nearest) / nearest.length : 1;
}

interface Profile {
  id: string;
  features: number[];
  hasFailed: boolean;
  /** `wrong` has a cell for each target and each sample from `from` to `to`: 0, or for a flip, 2 more than the class. */
  from: number;
  to: number;
  wrong: Int32Array;
}

function profileOf({ id, recipe, counts, start = 0 }: Candidate, { operators, targets }: SearchSpace): Profile {
  const samples = Math.min(counts.samples, FAILURE_WINDOW);
  const wrong = new Int32Array(samples * targets);
  for (const [position, target, prediction] of counts.failures)
    wrong[(position - start) * targets + target] = prediction + 2;
  const features = featuresOf(recipe, operators);
  return { id, features, hasFailed: counts.failures.length > 0, from: start, to: start + samples, wrong };
}

/** The Jaccard distance of two recipes' failures on the samples that both met; null if there are none. */
function failureDistance(a: Profile, b: Profile, targets: number): number | null {
  const [from, to] = [Math.max(a.from, b.from), Math.min(a.to, b.to)];
  if (from >= to) return null;
  let [shared, union] = [0, 0];
  for (let cell = from * targets; cell < to * targets; cell++) {
    const ours = a.wrong[cell - a.from * targets];
    const theirs = b.wrong[cell - b.from * targets];
    if (ours !== theirs) union += Math.sign(ours) + Math.sign(theirs);
    else if (ours > 0) [shared, union] = [shared + 1, union + 1];
  }
  return union === 0 ? 0 : 1 - shared / union;
}

function diversityOf(profile: Profile, archive: Profile[], targets: number): number {
  let [byFailures, byFeatures] = [Number(profile.hasFailed), 1];
  for (const other of archive) {
    if (other.id === profile.id) continue;
    const apart = featureDistance(profile.features, other.features);
    byFailures = Math.min(byFailures, failureDistance(profile, other, targets) ?? apart);
    byFeatures = Math.min(byFeatures, apart);
  }
  return (byFailures + byFeatures) / 2;
}

/** `earlier` holds the features of recipes from earlier generations and collections. */
export function fitnessTerms(
  candidates: Candidate[],
  archive: Candidate[],
  earlier: number[][],
  space: SearchSpace,
): FitnessTerms[] {
  const { settings, targets } = space;
  const members = archive.map((member) => profileOf(member, space));
  return candidates.map((candidate) => {
    const profile = members[archive.indexOf(candidate)] ?? profileOf(candidate, space);
    return {
      challenge: selectionScore(candidate),
      diversity: diversityOf(profile, members, targets),
      complexity: candidate.recipe.steps.length / settings.maxLength,
      novelty: settings.weights.novelty > 0 ? noveltyOf(profile.features, earlier) : 0,
    };
  });
}
