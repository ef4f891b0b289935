/** Passes values on at most once in `ms`. The latest of those that came too soon follows, unless `signal` has ended it. */
export function throttled<T>(send: (value: T) => void, ms: number, signal: AbortSignal): (value: T) => void {
  let isResting = false;
  let held: [T] | null = null;
  const offer = (value: T): void => {
    if (isResting) {
      held = [value];
      return;
    }
    [isResting, held] = [true, null];
    send(value);
    setTimeout(() => {
      isResting = false;
      if (held && !signal.aborted) offer(held[0]);
    }, ms).unref();
  };
  return offer;
}
