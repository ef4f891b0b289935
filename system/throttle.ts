import throttle from 'throttleit';

/** Passes values on at most once in `ms`. The latest of those that came too soon follows, unless `signal` has ended it. */
export function throttled<T>(send: (value: T) => void, ms: number, signal: AbortSignal): (value: T) => void {
  return throttle((value: T) => void (signal.aborted || send(value)), ms);
}
