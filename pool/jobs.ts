import type { ArtifactStore } from '../db/artifacts.js';
import { type CompressionPart, compressPart } from './compression/index.js';
import type { ScoreMatrix } from './compression/matrix.js';
import type { CompressionJob } from './db/compressions.js';

export type PoolJobs = ReturnType<typeof poolJobs>;

/** The pool's work in a compute process. */
export function poolJobs(store: ArtifactStore) {
  return {
    searchCompressionPart: async (job: CompressionJob & { part: number }): Promise<CompressionPart> =>
      compressPart(await store.getJson<ScoreMatrix>(job.matrix), job, job.part),
  };
}
