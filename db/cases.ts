import type { Hash } from '../core/samples/target.js';
import type { Case } from '../core/verdict/cases.js';
import { type Confirmation, kinds } from './kinds.js';
import type { StoredResults } from './results.js';

/** A search's confirmed challenges, with the models that it ran against. */
export interface Confirmed {
  baselines: Hash[];
  confirmations: Confirmation[];
}

export async function readConfirmed(results: StoredResults, search: string): Promise<Confirmed> {
  return {
    baselines: (await results.get(kinds.searchPlan(search)))?.baselines ?? [],
    confirmations: await results.series((place) => kinds.confirmation(search, place), 0),
  };
}

/** What these searches confirmed against one model. */
export function casesAgainst(baseline: Hash, searches: Confirmed[]): Case[] {
  return searches.flatMap(({ baselines, confirmations }) => {
    const target = baselines.indexOf(baseline);
    return (target < 0 ? [] : confirmations).map(({ challenge: { id, recipe, description }, outcomes }) => ({
      id,
      recipe,
      description,
      outcomes: outcomes[target],
    }));
  });
}
