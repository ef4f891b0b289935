import { sum } from '../../core/collections.js';
import { deal } from '../../core/dealing.js';

export interface Capacity {
  /** This worker's. */
  processes: number;
  /** Of all the workers. It costs a call to Temporal. */
  allProcesses(): Promise<number>;
  stretchSeconds: number;
}

/** What sharing a generation has to save, to be worth its child workflow and the wait for its slowest shard. */
const WORTH_SHARING_SECONDS = 0.5;
/** In seconds of one core: enough that an activity's own cost stays small, and little to lose in a crash. */
const SHARD_SECONDS = { least: 0.3, most: 4 };
/** Well under the 2,000 activities that a workflow may have pending. */
const MAX_SHARDS = 500;

/**
 * The shards of a generation whose pieces take these times, as places. There are none if it had better stay where it
 * is: it fits in a stretch, and other workers would not make it quicker.
 */
export async function shardsOf(seconds: number[], capacity: Capacity): Promise<number[][]> {
  const work = sum(seconds);
  const alone = work / capacity.processes;
  const fits = alone <= capacity.stretchSeconds;
  if (fits && alone < WORTH_SHARING_SECONDS) return [];
  const takers = Math.max(capacity.processes, await capacity.allProcesses());
  if (fits && alone - work / takers < WORTH_SHARING_SECONDS) return [];
  // Any two shards in a row hold more than `least` together.
  const least = Math.max(Math.min(SHARD_SECONDS.least, work / 2), (2 * work) / MAX_SHARDS);
  return deal(seconds, { takers, least, most: SHARD_SECONDS.most });
}
