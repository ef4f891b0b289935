import type { Hash } from '../core/samples/target.js';
import type { Case } from '../core/verdict/cases.js';
import { type Confirmation, type Steps, stepKeys } from './steps.js';

/** A search's confirmed challenges, with the models that it ran against. */
export interface Confirmed {
  baselines: Hash[];
  confirmations: Confirmation[];
}

export async function readConfirmed(steps: Steps, search: string): Promise<Confirmed> {
  return {
    baselines: (await steps.get(stepKeys.search(search)))?.baselines ?? [],
    confirmations: await steps.series((place) => stepKeys.confirmation(search, place), 0),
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
