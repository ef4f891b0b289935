import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { throttled } from '../../system/throttle.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function afterBurst(isEnded) {
  const [sent, work] = [[], new AbortController()];
  const report = throttled((line) => sent.push(line), 200, work.signal);
  for (const line of ['checking', 'looking for Python', 'installing Python']) report(line);
  if (isEnded) work.abort();
  vi.advanceTimersByTime(1000);
  return sent;
}

test('the last line of a burst is shown, since a long wait may follow it', () => {
  expect(afterBurst(false)).toEqual(['checking', 'installing Python']);
});

test('work that has ended does not write over the progress of the next', () => {
  expect(afterBurst(true)).toEqual(['checking']);
});
