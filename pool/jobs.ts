import type { Lab } from '../engine/lab.js';
import { type CompressionPart, compressPart } from './compression/index.js';
import type { ScoreMatrix } from './compression/matrix.js';
import type { CompressionJob } from './db/compressions.js';

export async function searchCompressionPart(
  lab: Lab,
  job: CompressionJob & { part: number },
): Promise<CompressionPart> {
  return compressPart(await lab.store.getJson<ScoreMatrix>(job.matrix), job, job.part);
}
