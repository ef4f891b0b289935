import { chunks, range } from '../core/collections.js';
import { hashOf } from '../core/hash.js';
import { type Baseline, type Hash, isHeldOut, type Target } from '../core/target.js';
import type { DatasetIndex } from '../db/dataset.js';
import { stepKeys } from '../db/steps.js';
import { domainNamed } from '../domains/index.js';
import type { RunContext } from './context.js';

/** How many samples make a job of a fraction of a second, so that work spreads evenly and stops promptly. */
export function samplesPerJob({ domain, view }: Target): number {
  return 16 * domainNamed(domain).budget(view).batch;
}

/** The clean pass over all of `data.test`. Each finished part is stored, so a crash repeats little of it. */
export async function scoreTarget(
  context: RunContext,
  target: Target,
  onProgress: (fraction: number) => void = () => {},
): Promise<Hash> {
  const { keys, labels, groups } = await context.store.getJson<DatasetIndex>(target.dataset);
  const parts = chunks(range(keys.length), samplesPerJob(target));
  const id = hashOf({ ...target, name: '' }).slice(0, 16);
  let done = 0;
  const scored = await Promise.all(
    parts.map(async (samples, part) => {
      const result = await context.steps.once(stepKeys.cleanPart(id, part), () =>
        context.job('cleanPass', { target, samples }),
      );
      onProgress(++done / parts.length);
      return result;
    }),
  );
  const outputOf = new Map(target.outputOf);
  const baseline: Baseline = {
    target,
    keys,
    heldOut: keys.map((key) => isHeldOut(key, context.config.data.splitSeed)),
    labels: labels.map((label) => outputOf.get(label) as number),
    predictions: scored.flatMap(({ predictions }) => predictions),
    margins: scored.flatMap(({ margins }) => margins),
    groups,
  };
  return context.store.putJson(baseline);
}
