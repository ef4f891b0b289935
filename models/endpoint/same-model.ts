import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import { firstSeen } from './ledger.js';
import type { Endpoint } from './settings.js';

/** Holds a run's replies to what the first of them showed of `what`, such as the model's version. */
export type SameModelCheck = (what: string, value: string) => Promise<void>;

export function anotherModel(name: string, what: string, first: string, now: string): UserError {
  return new UserError(
    `The endpoint "${name}" serves another model than when this run began: ${what} was ${first}, and is now ${now}. ` +
      'Figures of two models cannot be mixed. Bring the first one back and use "aeb retry ID", or start a new run.',
  );
}

/** Two versions may differ only in a part that is hidden, so such a one gets a hash. */
export function shownVersion({ redact }: Endpoint, version: unknown): string {
  const text = JSON.stringify(version);
  return redact(text) === text ? text : `${redact(text)} (${hashOf(text).slice(0, 8)})`;
}

/** `id` tells one run's use of the endpoint from another's. */
export function sameModelCheck(name: string, id: string): SameModelCheck {
  const known = new Map<string, string>();
  return async (what, value) => {
    const first = known.get(what) ?? (await firstSeen(name, `${id} ${what}`, value));
    known.set(what, first);
    if (first !== value) throw anotherModel(name, what, first, value);
  };
}
