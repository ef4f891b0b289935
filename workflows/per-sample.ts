import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { activity } from './activities.js';

/** Hunts a flip for each held-out sample, starting from the first search's recipes. */
export async function perSample(runId: string): Promise<void> {
  const shards = await activity('Choose the samples to hunt').planHunt(runId);
  await together(
    range(shards).map((shard) => activity(`Hunt flips, shard ${shard + 1} of ${shards}`).huntShard(runId, shard)),
  );
}
