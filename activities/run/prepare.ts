import type { Control, RunConfig } from '../../core/config/schema.js';
import { conditionsOf, describeConditions } from '../../core/recipes/conditions-summary.js';
import type { Baseline, Hash } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { duration } from '../../core/util/format.js';
import type { DatasetIndex } from '../../db/dataset.js';
import { kinds } from '../../db/kinds.js';
import { checkCleanPass } from '../../engine/prepare/clean-checks.js';
import { limitedSlices } from '../../tasks/slices.js';
import type { RunContext } from '../context.js';
import { runCleanPass } from '../measure/clean-pass.js';
import { measureModel } from '../measure/domain-measures.js';
import { spaceFor } from '../search/begin.js';
import { forecastSeconds } from './forecast.js';

/** Which parts a run has: all that its workflow knows of the config. */
export interface RunPlan {
  model: string;
  searchAttributes: boolean;
  review: boolean;
  perSample: boolean;
  control: boolean;
  harden: { controls: Control[] } | null;
  evaluation: boolean;
}

async function scoreOriginals(context: RunContext): Promise<Hash[]> {
  const hashes: Hash[] = [];
  for (const target of (await context.prepared()).targets) {
    const detail = `scoring ${target.name} on clean samples`;
    const hash = await runCleanPass(context, target, (fraction) =>
      context.progress({ phase: 'prepare', detail, fraction }),
    );
    const { names } = await context.store.getJson<DatasetIndex>(target.dataset);
    const notes = checkCleanPass(await context.baseline(hash), names, context.config.data.minAccuracy);
    for (const { text, level } of notes) await context.note(text, level);
    hashes.push(hash);
  }
  return hashes;
}

/** A limit that cannot be judged stops the run before its search. */
function checkRequirements({ require: required }: RunConfig, baseline: Baseline): void {
  if (!required) return;
  const limits = [required, ...limitedSlices(required, baseline).map((slice) => slice.limits)];
  if (baseline.target.unlabelled && limits.some(({ minCleanAccuracy }) => minCleanAccuracy !== undefined))
    throw new UserError('require has a minCleanAccuracy, and the data has no labels. Label it, or drop that limit.');
}

/** Ingest, split and clean pass. */
export async function prepareRun(context: RunContext): Promise<RunPlan> {
  const { results, config } = context;
  const began = performance.now();
  const prepared = await results.once(kinds.prepared, async () => {
    const onProgress = (detail: string): void => context.progress({ phase: 'prepare', detail });
    onProgress('reading samples');
    const { prepared, notes } = await context.job('prepare', context.request, { onProgress });
    for (const { text, level } of notes) await context.note(text, level);
    return prepared;
  });
  const originals = await results.once(kinds.originals, () => scoreOriginals(context));
  for (const baseline of await context.baselines(originals)) checkRequirements(config, baseline);
  for (const baseline of originals) await measureModel(context, baseline);
  await context.note(
    `Conditions: ${describeConditions(conditionsOf(config, prepared.operators))}.`,
    'info',
    'conditions',
  );
  const space = await spaceFor(context, originals, config.seed);
  const seconds = forecastSeconds(config, prepared, space, context.services.processes.size);
  const spent = (performance.now() - began) / 1000;
  const reading = `Reading the data and scoring it clean took ${duration(spent)} of that.`;
  await context.note(
    `Expected time: about ${duration(spent + seconds)} on a worker like this one. ${reading}`,
    'info',
    'forecast',
  );
  return {
    model: prepared.targets[0].name,
    searchAttributes: context.services.searchAttributes ?? false,
    review: config.review === 'required',
    perSample: config.search.mode === 'per-sample',
    control: config.search.control && config.search.strategy !== 'random',
    harden: config.harden ? { controls: [...new Set(config.harden.controls)] } : null,
    evaluation: config.evaluation !== undefined,
  };
}
