import type { SearchPosition } from '../activities/search/begin.js';
import { TASK_QUEUES } from '../core/run/temporal-names.js';
import { range } from '../core/util/arrays.js';
import { together } from '../core/util/together.js';
import { activity } from './activities.js';

export interface GenerationInput {
  runId: string;
  search: string;
  generation: number;
  shards: number;
}

/** One large step of a search, whose recipes are bred already: evaluate them on all the workers, and select. */
export async function generation({ runId, search, generation, shards }: GenerationInput): Promise<SearchPosition> {
  const anyWorker = { taskQueue: TASK_QUEUES.shards };
  await together(
    range(shards).map((shard) =>
      activity(`Score shard ${shard + 1} of ${shards}`, anyWorker).evaluateShard(runId, search, generation, shard),
    ),
  );
  return activity('Select survivors, update the archive and breed').selectGeneration(runId, search, generation);
}
