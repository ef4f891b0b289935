import type { Control, RunConfig } from '../../core/config/schema.js';
import { conditionsOf, describeConditions } from '../../core/recipes/conditions-summary.js';
import { type Baseline, eligibleSearchSamples } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { count, duration } from '../../core/util/format.js';
import { kinds } from '../../db/kinds.js';
import { limitedSlices } from '../../tasks/slices.js';
import type { RunContext } from '../context.js';
import { isWholeSearch, spaceFor } from '../search/begin.js';
import { forecastSeconds } from './forecast.js';
import { completeOriginals, scoreOriginals } from './originals.js';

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

/** A longer search would fit itself to so few samples, and the other settings choose or judge by all the data. */
function mayBeginOnPart(config: RunConfig): boolean {
  return !isWholeSearch(config) && config.search.select.length === 0 && config.data.minAccuracy === undefined;
}

/** Half of a first part is for the search. A model that gets under half of that right leaves too few samples to flip. */
const LEAST_ELIGIBLE = 1 / 4;

/** Reads as much of the data as the search needs, and scores it clean. */
async function readForSearch(context: RunContext): Promise<void> {
  const { results, config } = context;
  const prepared = await results.once(kinds.prepared, async () => {
    const onProgress = (detail: string): void => context.progress({ phase: 'prepare', detail });
    onProgress('reading samples');
    const { prepared, notes } = await context.job('prepare', context.request, { onProgress });
    for (const { text, level } of notes) await context.note(text, level);
    return prepared;
  });
  const originals = await results.once(kinds.originals, () => scoreOriginals(context, prepared, 'prepare'));
  const { unread, data } = prepared;
  const eligible = eligibleSearchSamples(await context.baselines(originals), 0).length;
  if (!unread || !mayBeginOnPart(config) || eligible < LEAST_ELIGIBLE * data.samples)
    return completeOriginals(context, 'prepare');
  await context.note(
    `The search begins on ${count(data.samples)} samples. Another ${count(unread.samples)} are read before its finalists are chosen.`,
  );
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
  await readForSearch(context);
  const [prepared, originals] = [await context.prepared(), await results.need(kinds.originals)];
  for (const baseline of await context.baselines(originals)) checkRequirements(config, baseline);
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
