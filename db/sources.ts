import { isFreshSearch, searchNames } from '../core/run/search-names.js';
import { type Source, source } from './results.js';

// What can change under a run, and what else changes with it. `kinds.ts` says which results derive from each.

/** The models under test. */
export const targets = source('targets');

/** The limits on queries, generations and rounds. Every evaluated model has to meet the same. */
export const budget = source('budget', targets);

/** Whether hardening goes on after this round's search, which a new budget can change until training begins. */
export const roundLimit = (round: number): Source => source(`round-limit/${round}`, targets);

/** Why a search exists: the control matches the first round's cost, and a fresh search is part of the evaluation. */
export function searchOrigin(search: string): Source {
  if (search === searchNames.control) return roundOutcome(1);
  return isFreshSearch(search) ? budget : targets;
}

/** A search's latest state, which changes with each generation and each update. */
export const searchState = (search: string): Source => source(`search-state/${search}`, searchOrigin(search));

/** Where a search ended, which changes when it is given more to do. */
export const searchOutcome = (search: string): Source => source(`search-outcome/${search}`, searchOrigin(search));

export const roundOutcome = (round: number): Source => searchOutcome(searchNames.round(round));
