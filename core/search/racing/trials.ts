import { isGated } from '../../recipes/gate.js';
import type { Recipe } from '../../recipes/recipe.js';
import { range } from '../../util/arrays.js';
import { Random } from '../../util/random.js';
import {
  addCounts,
  type BlockScores,
  type Candidate,
  type Counts,
  FAILURE_WINDOW,
  type Offspring,
} from '../candidate.js';
import { gateIn, type SearchSpace } from '../space.js';
import { usesPhylogeny } from './phylogeny.js';
import { entryRung, type Promotion, rungsOf } from './rungs.js';
import { aimOf, blockScoresOf, joinBlocks } from './smooth-score.js';

/** An order to score a recipe on the search samples `from` up to, but not including, `to`. */
export interface Trial {
  offspring: Offspring;
  from: number;
  to: number;
  repair: boolean;
  /** The places of the targets to query, where not all are. */
  targets?: number[];
  /** Asks for the counts by subgroup too. */
  bySubgroup?: boolean;
}

export interface TrialResult {
  /** The recipe that was scored, after any repair. */
  recipe: Recipe;
  counts: Counts;
}

/** The most queries that a trial can take; invalid changes take none. */
export function costOf({ from, to, targets }: Trial, space: SearchSpace): number {
  return (to - from) * (targets?.length ?? space.targets);
}

/** The samples that a promotion adds, before and after those that the candidate has met. */
export function promotionTrials({ candidate, from, to }: Promotion): Trial[] {
  const { id, origin, parents, recipe, headroom, counts, start = 0 } = candidate;
  const offspring = { id, origin, parents, recipe, headroom };
  return [
    { offspring, from, to: start, repair: false },
    { offspring, from: start + counts.samples, to, repair: false },
  ].filter((trial) => trial.from < trial.to);
}

/**
 * A newcomer's first trial. With `phylogeny`, a child meets one target, and any range of the samples that its parent
 * has met: the parent fills in the rest, and no handful of samples gets to decide every first cut.
 */
export function firstTrial(
  offspring: Offspring,
  parent: Candidate | undefined,
  queries: number,
  space: SearchSpace,
): Trial {
  const { settings } = space;
  const rungs = rungsOf(space);
  const isRepairable = offspring.origin !== 'injected' && isGated(offspring.recipe.steps, gateIn(space));
  const repair = (settings.repair ?? settings.strategy === 'genetic') && isRepairable;
  if (!parent) return { offspring, from: 0, to: rungs[0], repair };

  const size = rungs[entryRung(space, queries)];
  const random = new Random('trial', space.seed, offspring.id);
  const isEstimated = usesPhylogeny(space) && parent.estimate !== undefined && rungs.length > 1;
  let from = 0;
  if (isEstimated) {
    const start = Math.floor((parent.start ?? 0) / size) * size;
    // The last rung need not be a multiple of the one below it.
    const end = Math.min(
      start + parent.counts.samples,
      rungs[rungs.length - 2],
      start + rungs[0] * (parent.blocks?.losses.length ?? 0),
    );
    from = start + size * random.int(Math.max(1, Math.floor((end - start) / size)));
  }
  const aim = offspring.recipe.select ? undefined : aimOf(parent, from, offspring.headroom, space);
  const isPartial = isEstimated && space.targets > 1 && parent.counts.samples > size;
  return {
    offspring: aim === undefined ? offspring : { ...offspring, aim },
    from,
    to: from + size,
    repair,
    ...(isPartial && { targets: [random.pick(range(space.targets))] }),
  };
}

/** Adds a trial's results to what is known of its recipe. Without a `softness`, it keeps no smooth scores. */
export function withTrial(
  known: Candidate | undefined,
  trial: Trial,
  { recipe, counts: { readings, ...added } }: TrialResult,
  softness: number | null,
  space: SearchSpace,
): Candidate {
  const { aim: _aim, ...offspring } = trial.offspring;
  const { partial: _partial, ...earlier }: Partial<Candidate> = known ?? {};
  const start = Math.min(trial.from, known ? (known.start ?? 0) : Infinity);
  const counts = addCounts(known?.counts, added);
  const own = readings && softness !== null ? blockScoresOf(readings, softness, space, recipe) : undefined;
  let blocks: BlockScores | undefined = known ? undefined : own;
  if (own && known?.blocks)
    blocks = start === trial.from ? joinBlocks(own, known.blocks) : joinBlocks(known.blocks, own);
  return {
    ...offspring,
    ...earlier,
    recipe,
    counts: { ...counts, failures: counts.failures.filter(([position]) => position < start + FAILURE_WINDOW) },
    start,
    ...(trial.targets && { partial: true }),
    ...(blocks && { blocks }),
  };
}
