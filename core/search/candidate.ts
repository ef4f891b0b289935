import type { Recipe } from '../recipes/recipe.js';
import { shrunkGap } from '../samples/subgroups.js';
import { sum } from '../util/arrays.js';

export interface Genome {
  recipe: Recipe;
  /** How many standard deviations of fidelity loss a repair leaves between the typical sample and the gate. */
  headroom: number;
  /** The mean fidelity loss on its first samples at which it sits at the gate, where a parent's results tell. */
  aim?: number;
}

export interface Offspring extends Genome {
  /** `generation.slot` */
  id: string;
  origin: 'inherited' | 'injected' | 'corner' | 'random' | 'mutation' | 'crossover';
  parents: string[];
  /** Its first parent, that one's first parent, and so on for a few generations. */
  ancestors?: string[];
  /** What the surrogate expected of it. */
  forecast?: number;
}

/** A trial's results, sample by sample. Null marks a sample that was not selected, or not queried. */
export interface Readings {
  /** One less the fidelity. */
  losses: (number | null)[];
  /** Per target, the log-odds of the true class against its strongest rival. Empty for a target that was left out. */
  margins: (number | null)[][];
}

/** Per subgroup of the samples, summed over the targets. */
export interface SubgroupCounts {
  eligible: number[];
  flips: number[];
}

/** Results on a range of the search samples. */
export interface Counts {
  samples: number;
  queries: number;
  /** Per target: the samples that it gets right when clean, and those that flipped. */
  eligible: number[];
  flips: number[];
  /** The probability that valid changes moved to wrong classes, summed: a smooth stand-in for flips on few samples. */
  confidenceLost: number;
  /** Summed over the queries. */
  fidelity: number;
  /** `position` is the sample's place in the search order. */
  failures: [position: number, target: number, prediction: number][];
  /** Present where the objective is disparity. */
  subgroups?: SubgroupCounts;
  /** 0 to 1: an objective of the scorer's own, over all the samples so far. It takes the flip rate's place. */
  merit?: number;
  /** A trial has them; a candidate keeps their `BlockScores`. */
  readings?: Readings;
}

/** A candidate's readings, summed up in blocks of as many samples as the first rung has. */
export interface BlockScores {
  /** Per block and target, the mean of a smooth stand-in for a flip. */
  scores: (number | null)[][];
  /** Per block, the mean fidelity loss of the samples that a repair would look at. */
  losses: number[];
  /** The count, the sum and the sum of squares of all its fidelity losses. */
  moments: number[];
}

export interface Candidate extends Offspring {
  counts: Counts;
  /** Where its range of the search samples begins, if not at the first. */
  start?: number;
  /** Some targets have not met it yet, so it stays out of the archive. */
  partial?: boolean;
  blocks?: BlockScores;
  /** Its smooth score over all samples and targets. It steers the search, and is never archived or reported. */
  estimate?: number;
}

export const addLists = (a: number[] | undefined, b: number[]): number[] => b.map((value, i) => value + (a?.[i] ?? 0));

export function addCounts(earlier: Counts | undefined, later: Counts): Counts {
  const { subgroups, readings, merit } = later;
  return {
    samples: (earlier?.samples ?? 0) + later.samples,
    queries: (earlier?.queries ?? 0) + later.queries,
    eligible: addLists(earlier?.eligible, later.eligible),
    flips: addLists(earlier?.flips, later.flips),
    confidenceLost: (earlier?.confidenceLost ?? 0) + later.confidenceLost,
    fidelity: (earlier?.fidelity ?? 0) + later.fidelity,
    failures: [...(earlier?.failures ?? []), ...later.failures],
    ...(merit !== undefined && { merit }),
    ...(subgroups && {
      subgroups: {
        eligible: addLists(earlier?.subgroups?.eligible, subgroups.eligible),
        flips: addLists(earlier?.subgroups?.flips, subgroups.flips),
      },
    }),
    ...(readings && {
      readings: {
        losses: [...(earlier?.readings?.losses ?? []), ...readings.losses],
        margins: readings.margins.map((row, target) => [...(earlier?.readings?.margins[target] ?? []), ...row]),
      },
    }),
  };
}

/** Failures are kept for so many of a candidate's samples, enough to tell recipes apart while the state stays small. */
export const FAILURE_WINDOW = 96;

/** The flip rate, averaged over the targets. */
export function flipRateOf({ counts }: { counts: Counts }): number {
  let [total, targets] = [0, 0];
  counts.eligible.forEach((eligible, target) => {
    if (eligible > 0) [total, targets] = [total + counts.flips[target] / eligible, targets + 1];
  });
  return targets > 0 ? total / targets : 0;
}

/** What the search maximises, as measured: the flip rate, or by how much one subgroup's exceeds the rest's. */
export function objectiveOf({ counts }: { counts: Counts }): number {
  if (!counts.subgroups) return counts.merit ?? flipRateOf({ counts });
  const { eligible, flips } = counts.subgroups;
  const all = { hits: sum(counts.flips), total: sum(counts.eligible) };
  return Math.max(0, ...eligible.map((total, i) => shrunkGap({ hits: flips[i], total }, all)));
}

function wilson(p: number, n: number, z: number): number {
  return Math.max(
    0,
    (p + (z * z) / (2 * n) + z * Math.sqrt((p * (1 - p)) / n + (z * z) / (4 * n * n))) / (1 + (z * z) / n),
  );
}

/** The Wilson bound at `z` standard errors: below the objective for a negative `z`, above it for a positive one. */
export function measuredBound(candidate: Candidate, z: number): number {
  return wilson(objectiveOf(candidate), candidate.counts.samples, z);
}

const PRIOR_SAMPLES = 16;

/** For the best of very many tries, of which some are bound to be very lucky: few samples count for little. */
export function provenRate(candidate: Candidate): number {
  const { samples } = candidate.counts;
  return (measuredBound(candidate, -1.5) * samples) / (samples + PRIOR_SAMPLES);
}

/** What the archive ranks by: a cautious figure, so that luck on a few samples does not outrank a proven recipe. */
export function archiveScore(candidate: Candidate): number {
  return candidate.estimate === undefined ? measuredBound(candidate, -1.5) : provenRate(candidate);
}

/** A smooth score, set against relatives on the same samples, is as exact as a count of flips on so many more. */
const ESTIMATE_GAIN = 5;

/** The best guess at a candidate's worth, and how many counted flips it is as good as. */
export function beliefOf(candidate: Candidate): { value: number; evidence: number } {
  const { estimate, counts } = candidate;
  return estimate === undefined
    ? { value: objectiveOf(candidate), evidence: counts.samples }
    : { value: estimate, evidence: ESTIMATE_GAIN * counts.samples };
}

export function believedBound(candidate: Candidate, z: number): number {
  const { value, evidence } = beliefOf(candidate);
  return wilson(value, evidence, z);
}

/** The fitness's challenge term. */
export function selectionScore(candidate: Candidate): number {
  return candidate.estimate === undefined ? archiveScore(candidate) : believedBound(candidate, -1);
}
