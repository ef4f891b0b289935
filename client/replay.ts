import { openTaskCollection } from '../agents/collection/replay.js';
import { AGENT_DOMAIN } from '../agents/config.js';
import { readManifest } from '../collections/format/manifest.js';
import { type OpenedCollection, openSampleCollection, type ScoringOptions } from '../collections/replay/open.js';
import { compareOn, type ModelComparison, type ReplayOptions, replayOn } from '../collections/replay/replay.js';
import type { ReplayResult } from '../collections/replay/result.js';

async function open(options: ScoringOptions): Promise<OpenedCollection> {
  const { domain } = await readManifest(options.collection);
  return domain === AGENT_DOMAIN ? openTaskCollection(options) : openSampleCollection(options);
}

/** Scores a model on an exported collection, with no service running. A mistake throws a `UserError`. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  return replayOn(await open(options), options);
}

/** Scores several models on the same samples of a collection. */
export async function compareModels(options: ScoringOptions & { models: string[] }): Promise<ModelComparison> {
  return compareOn(await open(options), options.models);
}
