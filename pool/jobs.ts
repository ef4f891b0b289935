import type { Lab } from '../engine/lab.js';
import type { CompressionJob } from './db/compressions.js';
import { type CompressionPart, compressPart } from './methods/compression/index.js';
import type { ScoreMatrix } from './methods/compression/matrix.js';

export async function searchCompressionPart(
  lab: Lab,
  job: CompressionJob & { part: number },
): Promise<CompressionPart> {
  return compressPart(await lab.store.getJson<ScoreMatrix>(job.matrix), job, job.part);
}
