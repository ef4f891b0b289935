import { afterEach, expect, test, vi } from 'vitest';
import { keepBeating } from '../../../activities/attempt/heartbeat.js';

afterEach(() => vi.useRealTimers());

async function beatsWithin(seconds: number, expectsCancel: () => Promise<boolean>): Promise<number> {
  vi.useFakeTimers();
  const heartbeat = vi.fn();
  const stop = keepBeating({ info: { heartbeatTimeoutMs: 20_000 }, heartbeat } as never, () => ({}), expectsCancel);
  await vi.advanceTimersByTimeAsync(1000 * seconds);
  stop();
  return heartbeat.mock.calls.length;
}

test.each([
  ['all is calm', async () => false],
  ['Postgres is away', () => Promise.reject(new Error('away'))],
  ['Postgres hangs', () => new Promise<boolean>(() => {})],
])('an hour has 360 heartbeats while %s', async (_, expectsCancel) => {
  expect(await beatsWithin(3600, expectsCancel)).toBe(360);
});

test('a cancel that is announced is asked for within a second', async () => {
  expect(await beatsWithin(1, async () => true)).toBeGreaterThan(0);
});
