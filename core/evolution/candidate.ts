import { sum } from '../collections.js';
import type { SearchConfig } from '../config.js';
import type { OperatorSpec } from '../operator.js';
import type { Recipe } from '../recipe.js';

/** All that a search depends on besides its state. */
export interface SearchSpace {
  settings: SearchConfig;
  seed: number;
  operators: OperatorSpec[];
  /** The classes that a recipe may select. */
  labels: number[];
  targets: number;
  /** How many search samples there are. All candidates meet them in one order, so their results compare. */
  samples: number;
  /** Recipes that a person has rejected so far; the search keeps away from their neighbours. */
  rejected?: Recipe[];
}

export interface Genome {
  recipe: Recipe;
  /** How many standard deviations of fidelity loss a repair leaves between the typical sample and the gate. */
  headroom: number;
}

export interface Offspring extends Genome {
  /** `generation.slot` */
  id: string;
  origin: 'inherited' | 'injected' | 'random' | 'mutation' | 'crossover';
  parents: string[];
}

/** Results on a stretch of the search samples. */
export interface Tally {
  samples: number;
  queries: number;
  /** Per target: the samples that it gets right when clean, and those that flipped. */
  eligible: number[];
  flips: number[];
  /** The probability that valid changes moved to wrong classes, summed: a smooth stand-in for flips on few samples. */
  pressure: number;
  /** Summed over the queries. */
  fidelity: number;
  /** `position` is the sample's place in the search order. */
  failures: [position: number, target: number, prediction: number][];
}

export interface Candidate extends Offspring {
  tally: Tally;
}

/** Failures are kept for this many samples, enough to tell recipes apart while the state stays small. */
const FAILURE_WINDOW = 96;

export function addTallies(earlier: Tally | undefined, later: Tally): Tally {
  const add = (a: number[] | undefined, b: number[]): number[] => b.map((value, i) => value + (a?.[i] ?? 0));
  return {
    samples: (earlier?.samples ?? 0) + later.samples,
    queries: (earlier?.queries ?? 0) + later.queries,
    eligible: add(earlier?.eligible, later.eligible),
    flips: add(earlier?.flips, later.flips),
    pressure: (earlier?.pressure ?? 0) + later.pressure,
    fidelity: (earlier?.fidelity ?? 0) + later.fidelity,
    failures: [...(earlier?.failures ?? []), ...later.failures].filter(([position]) => position < FAILURE_WINDOW),
  };
}

/** The flip rate, averaged over the targets. */
export function flipRateOf({ tally }: Candidate): number {
  const rates = tally.flips.flatMap((flips, target) =>
    tally.eligible[target] ? [flips / tally.eligible[target]] : [],
  );
  return rates.length > 0 ? sum(rates) / rates.length : 0;
}

/** The Wilson bound at `z` standard errors: below the flip rate for a negative `z`, above it for a positive one. */
export function flipBound(candidate: Candidate, z: number): number {
  const [p, n] = [flipRateOf(candidate), candidate.tally.samples];
  return Math.max(
    0,
    (p + (z * z) / (2 * n) + z * Math.sqrt((p * (1 - p)) / n + (z * z) / (4 * n * n))) / (1 + (z * z) / n),
  );
}

/** The challenge term: a cautious flip rate, so that luck on a few samples does not outrank a proven recipe. */
export function challengeOf(candidate: Candidate): number {
  return flipBound(candidate, -1.5);
}
