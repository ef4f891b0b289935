import type { SearchPosition } from '../activities/search.js';
import { range } from '../core/collections.js';
import { activity, together } from './activities.js';

export interface GenerationInput {
  runId: string;
  search: string;
  generation: number;
}

/** One step of a search: breed, evaluate in parallel shards, select. */
export async function generation({ runId, search, generation }: GenerationInput): Promise<SearchPosition> {
  const shards = await activity('Breed new recipes').breedGeneration(runId, search, generation);
  await together(
    range(shards).map((shard) =>
      activity(`Score shard ${shard + 1} of ${shards}`).evaluateShard(runId, search, generation, shard),
    ),
  );
  return activity('Select survivors and update the archive').selectGeneration(runId, search, generation);
}
