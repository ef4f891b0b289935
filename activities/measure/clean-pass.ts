import type { RunConfig } from '../../core/config/schema.js';
import type { Arm } from '../../core/hardening/arms.js';
import { type Baseline, type Hash, heldOutOf, type StoredModel, type Target } from '../../core/samples/target.js';
import { chunks, range } from '../../core/util/arrays.js';
import { hashOf } from '../../core/util/hash.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import type { DatasetIndex } from '../../db/dataset.js';
import { type CleanPart, kinds } from '../../db/kinds.js';
import type { StoredResults } from '../../db/results.js';
import { domainNamed } from '../../domains/index.js';
import { cleanTruths, joinJudged } from '../../tasks/judge.js';
import type { RunContext } from '../context.js';

/** How many samples make a job of a fraction of a second, so that work spreads evenly and stops promptly. */
function samplesPerJob({ domain, view }: Target): number {
  return 16 * domainNamed(domain).budget(view).batch;
}

/** Runs `job` on parts of that size, all at once. */
export function inParts<T>(target: Target, samples: number[], job: (samples: number[]) => Promise<T>): Promise<T[]> {
  return Promise.all(chunks(samples, samplesPerJob(target)).map((part) => job(part)));
}

/** The first target with the weights that an arm has trained. */
export function withTrainedWeights(original: Target, arm: Arm, model: StoredModel): Target {
  return { ...original, name: `${original.name}-${arm}`, model };
}

async function cleanPassOf(store: ArtifactStore, target: Target) {
  const index = await store.getJson<DatasetIndex>(target.dataset);
  const id = hashOf({ ...target, name: '' }).slice(0, 16);
  const parts = chunks(range(index.keys.length), samplesPerJob(target));
  return { index, parts: parts.map((samples, part) => ({ samples, key: kinds.cleanPart(id, part) })) };
}

export function baselineOf(
  target: Target,
  { keys, labels, groups, clusters }: DatasetIndex,
  scored: CleanPart[],
  splitSeed: number,
): Baseline {
  const judged = joinJudged(scored);
  return {
    target,
    keys,
    heldOut: heldOutOf({ keys, clusters }, splitSeed),
    labels: cleanTruths(target, labels, judged.predictions),
    ...judged,
    margins: scored.flatMap(({ margins }) => margins),
    groups,
    clusters,
  };
}

/** The clean pass over all of `data.test`. Each finished part is stored, so a crash repeats little of it. */
export async function runCleanPass(
  context: RunContext,
  target: Target,
  onProgress: (fraction: number) => void = () => {},
): Promise<Hash> {
  const { index, parts } = await cleanPassOf(context.store, target);
  let done = 0;
  const scored = await Promise.all(
    parts.map(async ({ samples, key }) => {
      const result = await context.results.once(key, () => context.job('cleanPass', { target, samples }));
      onProgress(++done / parts.length);
      return result;
    }),
  );
  return context.store.putJson(baselineOf(target, index, scored, context.config.data.splitSeed));
}

/** Stores a target's baseline again, if its clean pass is done. */
export async function restoreBaseline(
  store: ArtifactStore,
  results: StoredResults,
  target: Target,
  { data }: RunConfig,
): Promise<void> {
  const { index, parts } = await cleanPassOf(store, target);
  const scored = await Promise.all(parts.map(({ key }) => results.get(key)));
  if (scored.every((part) => part !== null)) await store.putJson(baselineOf(target, index, scored, data.splitSeed));
}
