import { expect, test } from 'vitest';
import { range, sum } from '../../../core/util/arrays.js';
import { BatchQueue } from '../../../engine/loaded/batch-queue.js';
import { BatchTuner } from '../../../engine/loaded/batch-tuner.js';

const USUAL = 8;
const SMALL_CALLS = [[1, 2, 3], [], [4], [5, 6, 7, 8]];

/** A queue whose tuning has ended, and the batches that it has run since. */
async function tunedQueue(rowOf) {
  let clock = 0;
  const batches = [];
  const tuner = new BatchTuner(USUAL, () => clock);
  const queue = new BatchQueue(tuner, async (batch) => {
    clock += 10 * batch.length;
    batches.push(batch);
    return batch.map((sample) => Float32Array.of(rowOf(sample, batch)));
  });
  while (tuner.chosen === null) await queue.rows(range(32));
  batches.length = 0;
  const ask = async (samples) => (await queue.rows(samples)).map(([value]) => value);
  return { ask, batches };
}

test('small calls share a batch, and each gets its own rows', async () => {
  const { ask, batches } = await tunedQueue((sample) => sample);
  expect(await Promise.all(SMALL_CALLS.map(ask))).toEqual(SMALL_CALLS);
  expect(batches).toEqual([range(8, 1)]);
});

test('calls stay apart where a batch affects the outputs', async () => {
  const { ask } = await tunedQueue((_, batch) => sum(batch));
  expect(await Promise.all(SMALL_CALLS.map(ask))).toEqual([[6, 6, 6], [], [4], [26, 26, 26, 26]]);
});

test('a failure reaches its caller, and the queue goes on', async () => {
  const { ask } = await tunedQueue((sample) => {
    if (sample < 0) throw new Error('refused');
    return sample;
  });
  await expect(ask([-1])).rejects.toThrow('refused');
  expect(await ask([3])).toEqual([3]);
});
