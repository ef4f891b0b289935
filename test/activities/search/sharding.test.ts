import { expect, test } from 'vitest';
import { shardsOf } from '../../../activities/search/sharding.js';

/** A generation of 100 equal pieces, on a worker of two processes. */
const shards = (work: number, allProcesses: number, evolveSeconds = 15, pieces = 100): Promise<number[][]> =>
  shardsOf(Array(pieces).fill(work / pieces), { processes: 2, evolveSeconds, allProcesses: async () => allProcesses });

test.each([
  ['is small, however many workers there are', 0.4, 200],
  ['fits in one activity, with no other worker', 20, 2],
  ['fits in one activity, and Temporal names no worker', 20, 0],
  ['would gain too little from one more process', 2, 3],
])('a generation stays on its worker if it %s', async (_, work, allProcesses) => {
  expect(await shards(work, allProcesses)).toEqual([]);
});

test.each([
  ['another worker makes it quicker', 20, 4, 15],
  ['it is too long for one activity', 40, 2, 15],
  ['an activity gets no time', 0.01, 2, 0],
])('a generation is shared out if %s', async (_, work, allProcesses, evolveSeconds) => {
  const dealt = await shards(work, allProcesses, evolveSeconds);
  expect(dealt.length).toBeGreaterThanOrEqual(allProcesses);
  expect(dealt.flat()).toHaveLength(100);
});

test('the largest generation stays within what one workflow may have pending', async () => {
  expect((await shards(1e6, 6400, 15, 20_000)).length).toBeLessThanOrEqual(500);
});
