import { clamp, ranked, sum } from '../../util/arrays.js';
import type { BlockScores, Candidate, Offspring } from '../candidate.js';
import type { SearchSpace } from '../space.js';
import { rungsOf } from './rungs.js';

/** In edges of the family tree. Anything further says too little. */
const MAX_DISTANCE = 4;
const NEAREST = 3;
/** Before its first sample, a child is expected to have this share of its relatives' score. */
const INHERITED_SHARE = 0.92;
/** That expectation weighs as much as so many samples. */
const PRIOR_SAMPLES = 8;

/** With one target it has shown no gain. */
export const usesPhylogeny = ({ settings, targets }: SearchSpace): boolean => settings.phylogeny ?? targets > 1;

export function ancestorsOf({ id, ancestors = [] }: Offspring): string[] {
  return [id, ...ancestors].slice(0, MAX_DISTANCE);
}

/** Infinity where the two share no recorded ancestor. */
export function treeDistance(a: Offspring, b: Offspring): number {
  const stepsUp = ({ id, ancestors }: Offspring, to: string): number =>
    id === to ? 0 : (ancestors?.indexOf(to) ?? -1) + 1 || Infinity;
  let distance = stepsUp(b, a.id);
  a.ancestors?.forEach((id, up) => {
    distance = Math.min(distance, up + 1 + stepsUp(b, id));
  });
  return distance;
}

/** The mean of the nearest relatives' values, the nearer weighing more; null if none is near enough. */
export function fromRelatives(relatives: { distance: number; value: number }[]): number | null {
  const near = relatives.filter(({ distance }) => distance <= MAX_DISTANCE);
  const nearest = ranked(near, ({ distance }) => -distance).slice(0, NEAREST);
  const weights = nearest.map(({ distance }) => 1 / (1 + distance));
  return nearest.length > 0 ? sum(nearest.map(({ value }, i) => value * weights[i])) / sum(weights) : null;
}

/** The mean over targets of a blocks's scores, in the cells that `own` has; null if it lacks one of their targets. */
function meanWhere(blocks: BlockScores, offset: number, own: BlockScores): number | null {
  let [total, targets] = [0, 0];
  for (let target = 0; target < own.scores[0].length; target++) {
    let [scores, shared, wanted] = [0, 0, 0];
    for (let block = 0; block < own.scores.length; block++) {
      if (own.scores[block][target] === null) continue;
      const score = blocks.scores[block + offset]?.[target] ?? null;
      wanted++;
      if (score !== null) [scores, shared] = [scores + score, shared + 1];
    }
    if (2 * shared < wanted) return null;
    if (wanted > 0) [total, targets] = [total + scores / shared, targets + 1];
  }
  return total / targets;
}

/** A candidate that has met more. `shift` is its estimate less its score on what the estimated one has met. */
interface Reference {
  distance: number;
  estimate: number;
  shift: number;
}

function estimateOf(own: number, samples: number, wider: Reference[]): number {
  if (own === 0) return 0;
  const ofRelatives = (key: 'estimate' | 'shift'): number | null =>
    fromRelatives(wider.map((each) => ({ distance: each.distance, value: each[key] })));
  const [level, shift] = [ofRelatives('estimate'), ofRelatives('shift')];
  if (level === null || shift === null)
    return clamp(own + sum(wider.map((each) => each.shift)) / (wider.length + 1), 0, 1);
  return clamp((samples * (own + shift) + PRIOR_SAMPLES * INHERITED_SHARE * level) / (samples + PRIOR_SAMPLES), 0, 1);
}

/**
 * Estimates each candidate's score on the samples and targets that it has not met. Its relatives that have met more
 * show how those differ from the ones that it did meet. Without relatives, all candidates that have met more stand in.
 */
export function withEstimates(candidates: Candidate[], space: SearchSpace): Candidate[] {
  const [blockSize] = rungsOf(space);
  const known: { candidate: Candidate; blocks: BlockScores; estimate: number }[] = [];
  for (const candidate of ranked(candidates, ({ counts }) => counts.samples)) {
    const { blocks, counts, start = 0 } = candidate;
    if (!blocks) continue;
    const wider: Reference[] = [];
    for (const other of known) {
      if (other.candidate.counts.samples <= counts.samples) break;
      const offset = (start - (other.candidate.start ?? 0)) / blockSize;
      const there = offset >= 0 && offset < other.blocks.scores.length ? meanWhere(other.blocks, offset, blocks) : null;
      if (there === null) continue;
      const distance = usesPhylogeny(space) ? treeDistance(candidate, other.candidate) : Infinity;
      wider.push({ distance, estimate: other.estimate, shift: other.estimate - there });
    }
    known.push({ candidate, blocks, estimate: estimateOf(meanWhere(blocks, 0, blocks) ?? 0, counts.samples, wider) });
  }
  const estimates = new Map(known.map(({ candidate, estimate }) => [candidate, Math.round(estimate * 1e4) / 1e4]));
  return candidates.map((candidate) =>
    estimates.has(candidate) ? { ...candidate, estimate: estimates.get(candidate) } : candidate,
  );
}
