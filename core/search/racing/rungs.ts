import { ranked, sum, uniqueBy } from '../../util/arrays.js';
import { archiveOf, leadersOf } from '../archive.js';
import { beliefOf, believedBound, type Candidate, measuredBound, objectiveOf, selectionScore } from '../candidate.js';
import { collectivesOf, hasCollectives } from '../selection/collectives.js';
import type { SearchSpace } from '../space.js';
import type { OperatorPriors } from '../variation/operator-stats.js';

const GROWTH = 3;
/** The share of a generation's newcomers that go on to the next rung. */
const PROMOTED_SHARE = 1 / 4;
/** A smooth score ranks recipes on fewer samples than a count of flips does, and a gap between groups needs more. */
const FIRST_SAMPLES = { smooth: 8, counted: 16, unraced: 48, disparity: 48 };
/** A rung opens once the search has spent so many times its size: early leaders are soon overtaken. */
const PATIENCE = 24;
/** Once the search has spent so many times the second rung, improvements are too small to see on the first. */
const MATURITY = 600;

function defaultFirstSamples({ racing, strategy, objective }: SearchSpace['settings']): number {
  if (!racing) return FIRST_SAMPLES.unraced;
  if (objective === 'disparity') return FIRST_SAMPLES.disparity;
  return strategy === 'genetic' ? FIRST_SAMPLES.smooth : FIRST_SAMPLES.counted;
}

/** The rungs of successive halving, as sample counts: 8, 24, 72, 216, 432 by default. */
export function rungsOf({ settings, samples }: SearchSpace): number[] {
  const first = settings.firstSamples ?? defaultFirstSamples(settings);
  const top = Math.min(samples, settings.racing ? Math.max(settings.maxSamples, first) : first);
  const rungs: number[] = [];
  for (let size = first; size < top; size *= GROWTH) rungs.push(size);
  return [...rungs, top];
}

/** The rung on which children begin, after so many queries. */
export function entryRung(space: SearchSpace, queries: number): number {
  const rungs = rungsOf(space);
  const isMature = space.settings.strategy === 'genetic' && queries >= MATURITY * rungs[1] * space.targets;
  return isMature && rungs.length > 3 ? 1 : 0;
}

/** How many candidates may leave each rung but the last in one generation, after so many queries. */
export function promotionCounts(space: SearchSpace, queries: number): number[] {
  const { population, strategy } = space.settings;
  const [rungs, entry] = [rungsOf(space), entryRung(space, queries)];
  return rungs.slice(1).map((next, rung) => {
    if (strategy === 'genetic' && rung > 0 && queries < PATIENCE * next * space.targets) return 0;
    return Math.max(1, Math.round((population * PROMOTED_SHARE) / GROWTH ** Math.abs(rung - entry)));
  });
}

/** How promising a candidate is, or null if more samples could not make it matter. */
type Prospect = (candidate: Candidate) => number | null;

function byCounts(archive: Candidate[]): Prospect {
  const bar = archive.length > 0 ? measuredBound(archive[0], -1) : 0;
  return (candidate) => {
    const { confidenceLost, eligible, subgroups } = candidate.counts;
    if (measuredBound(candidate, 1.5) <= bar) return null;
    return objectiveOf(candidate) + (subgroups ? 0 : confidenceLost / Math.max(1, sum(eligible)));
  };
}

/** How much of its collective's lag behind the leader a candidate is forgiven. */
const FORGIVEN_LAG = 0.6;
/** In standard errors: how near the leader a candidate has to be. */
const LEADER_MARGIN = 0.5;

function byEstimates(candidates: Candidate[], groups: Candidate[][]): Prospect {
  const barOf = (members: Candidate[]): number => Math.max(0, ...members.map(selectionScore));
  const bar = barOf(candidates);
  const allowances = new Map(
    groups.flatMap((members) => {
      const lag = bar - barOf(members);
      return members.map(({ id }) => [id, FORGIVEN_LAG * lag]);
    }),
  );
  return (candidate) => {
    const allowance = allowances.get(candidate.id) ?? 0;
    return believedBound(candidate, LEADER_MARGIN) + allowance > bar ? beliefOf(candidate).value + allowance : null;
  };
}

/** A candidate's next range of the search samples, which holds the one that it has met. */
export interface Promotion {
  candidate: Candidate;
  from: number;
  to: number;
}

/**
 * Successive halving, spread over the generations: the most promising candidates of each rung get three times the
 * samples, flips or not, since a tough model may yield none on the first few. A family's leader gets a second look
 * too, so that a weak family still has a trustworthy best.
 */
export function promotionsOf(
  candidates: Candidate[],
  space: SearchSpace,
  queries: number,
  priors: OperatorPriors,
): Promotion[] {
  const rungs = rungsOf(space);
  const archive = archiveOf(candidates, space);
  const isEstimated = candidates.some(({ estimate }) => estimate !== undefined);
  const groups = hasCollectives(space) ? collectivesOf(candidates, priors).map(({ members }) => members) : [];
  const prospectOf = isEstimated ? byEstimates(candidates, groups) : byCounts(archive);
  const leaders = leadersOf(archive, space);
  return promotionCounts(space, queries)
    .map((places, rung) => {
      const isOnRung = (candidate: Candidate): boolean => candidate.counts.samples === rungs[rung];
      const contenders = candidates.filter(
        (each) => isOnRung(each) && each.counts.queries > 0 && prospectOf(each) !== null,
      );
      const promoted = [
        ...ranked(contenders, (each) => prospectOf(each) ?? 0).slice(0, places),
        ...(rung === 0 ? leaders.filter(isOnRung) : []),
      ];
      const size = rungs[rung + 1];
      return uniqueBy(promoted, ({ id }) => id).map((candidate) => {
        const from = Math.floor((candidate.start ?? 0) / size) * size;
        return { candidate, from, to: from + size };
      });
    })
    .reverse()
    .flat();
}
