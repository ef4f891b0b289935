import { UserError } from './errors.js';

/** Refuses what a later release has written. It comes before validation, so `stored` may be anything, or missing. */
export function refuseNewer(what: string, stored: unknown, known: number): void {
  const found = (stored as { formatVersion?: unknown } | null | undefined)?.formatVersion;
  if (typeof found === 'number' && found > known) {
    throw new UserError(`${what} has format version ${found}, and this aeb reads up to ${known}. Upgrade aeb.`);
  }
}
