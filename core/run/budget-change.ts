import type { HardenConfig, SearchConfig } from '../config/schema.js';
import { UserError } from '../util/errors.js';
import type { ChangeOf } from './changes.js';

type Limits = Pick<SearchConfig, 'queries' | 'generations'>;

/** Where a run stands when its budget is changed. */
export interface Standing {
  /** The latest round whose search has begun. */
  round: number;
  /** Whether hardening ended with that search, so that the round was never trained. */
  hasStopped: boolean;
  /** That search's limits, or for one that it lacks what it has used; null before the first search. */
  search: Required<Limits> | null;
}

/** More of one limit lifts the other, which could otherwise end the search first. */
function extended({ queries, generations }: Limits, { search }: Standing): Limits {
  if (!queries && !generations) return {};
  if (!search)
    throw new UserError('The run is still reading its data. Extend it once its search has begun, or set its budget.');
  return { queries: queries && queries + search.queries, generations: generations && generations + search.generations };
}

/** A search's new limits, or null if they stay, and the new `harden` section. `budget` sets them, `extend` adds to them. */
export function changeBudget(
  harden: HardenConfig | undefined,
  change: ChangeOf<'budget' | 'extend'>,
  standing: Standing,
): { limits: Limits | null; harden: HardenConfig | undefined } {
  if (change.rounds && !harden)
    throw new UserError('The run has no "harden" section, so it has no rounds. Change queries or generations.');
  const { queries, generations } = change.kind === 'budget' ? change : extended(change, standing);
  const limits = queries === undefined && generations === undefined ? null : { queries, generations };
  if (!harden || !change.rounds) return { limits, harden };
  if (change.kind === 'budget') return { limits, harden: { ...harden, rounds: change.rounds } };
  const rounds = change.rounds + (standing.hasStopped ? standing.round - 1 : harden.rounds);
  // Not every kind of run has the rules below.
  if (harden.patience === undefined) return { limits, harden: { ...harden, rounds } };
  // Rounds that were asked for by name are not to be cut short by the rules that ended the hardening.
  return { limits, harden: { ...harden, rounds, maxMinutes: undefined, patience: Math.max(harden.patience, rounds) } };
}
