import type { IncomingHttpHeaders } from 'node:http';

const BACKOFF_MS = { first: 500, most: 30_000 };
/** A server that says it is over its rate limit is alive, so it gets more tries than one that fails. */
export const MOST_THROTTLED_TRIES = 20;
/** The most of a `Retry-After` that is kept. */
export const LONGEST_HOLD_MS = 3_600_000;

/** With jitter, so that calls that failed together do not come back together. */
export const backoff = (tries: number): number =>
  Math.min(BACKOFF_MS.most, BACKOFF_MS.first * 2 ** tries) * (1 - Math.random() / 4);

/** `Retry-After` is in seconds or a date. Some servers add a finer `retry-after-ms`. */
export function retryAfterMs(headers: IncomingHttpHeaders, now = Date.now()): number | undefined {
  const [fine, coarse] = ['retry-after-ms', 'retry-after'].map((name) => String(headers[name] || 'none'));
  const wait = [Number(fine), 1000 * Number(coarse), Date.parse(coarse) - now].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}
