import type { SearchConfig } from '../config/schema.js';
import { type Gate, gateOf } from '../recipes/gate.js';
import type { OperatorSpec } from '../recipes/operator.js';
import type { Recipe } from '../recipes/recipe.js';
import type { Where } from '../samples/subgroups.js';

/** All that a search depends on besides its state. */
export interface SearchSpace {
  settings: SearchConfig;
  seed: number;
  operators: OperatorSpec[];
  /** The operators whose ranges the user has stated. */
  declared?: string[];
  /** The classes that a recipe may select. */
  labels: number[];
  /** The subgroups that a recipe may select. */
  subgroups?: Where[];
  targets: number;
  /** How many search samples there are. All candidates meet them in one order, so their results compare. */
  samples: number;
  /** `settings.patience` holds only once the leader's cautious score is above this. */
  patienceAbove?: number;
  /** Recipes that a person has rejected so far; the search keeps away from their neighbours. */
  rejected?: Recipe[];
  /** Keeps every candidate, and draws parents from all of them (the agents' search). */
  openEnded?: boolean;
  /** A query tells only whether it flipped, and a longer recipe is as valid as a short one (agents on own tasks). */
  isFlat?: boolean;
}

export function gateIn({ settings, declared = [] }: SearchSpace): Gate {
  return { ...gateOf({ search: settings }), declared };
}
