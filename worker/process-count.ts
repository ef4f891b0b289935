import { hostname } from 'node:os';
import type { NativeConnection } from '@temporalio/worker';
import { TASK_QUEUES } from '../core/run/temporal-names.js';
import { sum } from '../core/util/arrays.js';

/** Temporal's `TaskQueueType`. */
const ACTIVITY_QUEUE = 2;
const CALL_MS = 2000;
const RECOUNT_MS = 5000;
/** An idle worker renews its poll each minute, and Temporal lists a dead one for five. */
const GONE_SECONDS = 75;

/** A worker's name in Temporal, from which people and other workers can tell its size. */
export function identityOf(processes: number): string {
  return `${process.pid}@${hostname()} (processes: ${processes})`;
}

/** Counts the processes of the workers that take shards. It only sizes work, so a failed call keeps the last count. */
export function processCounter(connection: NativeConnection, namespace: string): () => Promise<number> {
  let [count, countedAt] = [0, -Infinity];
  const queue = { namespace, taskQueue: { name: TASK_QUEUES.shards }, taskQueueType: ACTIVITY_QUEUE };
  const recount = async (): Promise<number> => {
    const { pollers } = await connection.withDeadline(Date.now() + CALL_MS, () =>
      connection.workflowService.describeTaskQueue(queue),
    );
    const polledAt = pollers.map(({ lastAccessTime }) => Number(lastAccessTime?.seconds));
    // Against the latest poll, so that only the server's clock counts.
    const present = pollers.filter((_, i) => Math.max(...polledAt) - polledAt[i] < GONE_SECONDS);
    return sum(present.map(({ identity }) => Number(/\(processes: (\d+)\)$/.exec(identity ?? '')?.[1] ?? 1)));
  };
  return async () => {
    if (performance.now() - countedAt < RECOUNT_MS) return count;
    count = await recount().catch(() => count);
    countedAt = performance.now();
    return count;
  };
}
