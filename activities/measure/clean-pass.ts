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
  const judged = joined(scored);
  return {
    target,
    keys,
    heldOut: heldOutOf({ keys, clusters }, splitSeed),
    labels: cleanTruths(target, labels, judged.predictions),
    ...judged,
    groups,
    clusters,
  };
}

function joined(scored: CleanPart[]): CleanPart {
  return { ...joinJudged(scored), margins: scored.flatMap(({ margins }) => margins) };
}

function resultAt({ predictions, passed, parts, margins }: CleanPart, at: number): CleanPart {
  const own = <T>(list: T[]): T[] => list.slice(at, at + 1);
  return {
    predictions: own(predictions),
    passed: passed && own(passed),
    parts: parts && own(parts),
    margins: own(margins),
  };
}

/** For each sample, its result in a baseline of the same model on fewer samples, if it has one there. */
async function knownIn(
  store: ArtifactStore,
  earlier: Baseline,
  index: DatasetIndex,
): Promise<(CleanPart | undefined)[]> {
  const ids = ({ keys, labels }: DatasetIndex): string[] => keys.map((key, sample) => `${key} ${labels[sample]}`);
  const known = new Map(ids(await store.getJson(earlier.target.dataset)).map((id, at) => [id, resultAt(earlier, at)]));
  return ids(index).map((id) => known.get(id));
}

/** The clean pass over all of `data.test`. Each finished part is stored, so a crash repeats little of it. */
export async function runCleanPass(
  context: RunContext,
  target: Target,
  onProgress: (fraction: number) => void = () => {},
  earlier?: Baseline,
): Promise<Hash> {
  const { index, parts } = await cleanPassOf(context.store, target);
  const known = earlier ? await knownIn(context.store, earlier, index) : [];
  const score = async (samples: number[]): Promise<CleanPart> => {
    const others = samples.filter((sample) => !known[sample]);
    const fresh = await context.job('cleanPass', { target, samples: others });
    return earlier ? joined(samples.map((sample) => known[sample] ?? resultAt(fresh, others.indexOf(sample)))) : fresh;
  };
  let done = 0;
  const scored = await Promise.all(
    parts.map(async ({ samples, key }) => {
      const result = await context.results.once(key, () => score(samples));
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
