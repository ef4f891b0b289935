import { sum } from '../../core/util/arrays.js';
import { splitByCost } from '../../core/util/load-balance.js';

export interface Capacity {
  /** Of this worker and its helpers. */
  processes: number;
  /** Of all the workers. It costs a call to Temporal. */
  allProcesses(): Promise<number>;
  evolveSeconds: number;
}

/** What sharing a generation has to save, to be worth its child workflow and the wait for its slowest shard. */
const WORTH_SHARING_SECONDS = 0.5;
/** In seconds of one core: enough that an activity's own cost stays small, and little to lose in a crash. */
const SHARD_SECONDS = { least: 0.3, most: 4 };
/** Well under the 2,000 activities that a workflow may have pending. */
const MAX_SHARDS = 500;

/** Not if this much work, in seconds of one core, fits in one `evolve` and other workers would not make it quicker. */
export async function isWorthSharing(work: number, capacity: Capacity): Promise<boolean> {
  const alone = work / capacity.processes;
  if (alone > capacity.evolveSeconds) return true;
  return alone >= WORTH_SHARING_SECONDS && alone - work / (await processesOf(capacity)) >= WORTH_SHARING_SECONDS;
}

async function processesOf({ processes, allProcesses }: Capacity): Promise<number> {
  return Math.max(processes, await allProcesses());
}

/** The shards of a generation whose pieces take these times, as places; none if it had better stay where it is. */
export async function shardsOf(seconds: number[], capacity: Capacity): Promise<number[][]> {
  const work = sum(seconds);
  if (!(await isWorthSharing(work, capacity))) return [];
  // Any two shards in a row hold more than `least` together.
  const least = Math.max(Math.min(SHARD_SECONDS.least, work / 2), (2 * work) / MAX_SHARDS);
  return splitByCost(seconds, { workers: await processesOf(capacity), least, most: SHARD_SECONDS.most });
}
