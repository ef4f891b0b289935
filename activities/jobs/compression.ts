import { type CompressionPart, compressPart } from '../../core/pool/compression/index.js';
import type { ScoreMatrix } from '../../core/pool/compression/matrix.js';
import type { CompressionJob } from '../../db/pool/compressions.js';
import type { Lab } from './lab.js';

export async function searchCompressionPart(
  lab: Lab,
  job: CompressionJob & { part: number },
): Promise<CompressionPart> {
  return compressPart(await lab.store.getJson<ScoreMatrix>(job.matrix), job, job.part);
}
