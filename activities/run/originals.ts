// The user's models on the clean data: on the first part of a large draw, and then on all of it.

import type { Progress } from '../../core/run/run.js';
import { searchNames } from '../../core/run/search-names.js';
import type { Hash } from '../../core/samples/target.js';
import type { Database } from '../../db/database.js';
import type { DatasetIndex } from '../../db/dataset.js';
import { kinds, type Prepared } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import { getRun, lockRun } from '../../db/runs.js';
import { checkCleanPass } from '../../engine/prepare/clean-checks.js';
import type { RunContext } from '../context.js';
import { runCleanPass } from '../measure/clean-pass.js';
import { measureModel } from '../measure/domain-measures.js';

/** `earlier` are the same models' baselines on the first part. A part is neither checked nor reported on. */
export async function scoreOriginals(
  context: RunContext,
  { targets, unread }: Prepared,
  phase: Progress['phase'],
  earlier: Hash[] = [],
): Promise<Hash[]> {
  const known = await context.baselines(earlier);
  const hashes: Hash[] = [];
  for (const [place, target] of targets.entries()) {
    const detail = `scoring ${target.name} on clean samples`;
    const hash = await runCleanPass(
      context,
      target,
      (fraction) => context.progress({ phase, detail, fraction }),
      known.at(place),
    );
    hashes.push(hash);
    if (unread) continue;
    const { names } = await context.store.getJson<DatasetIndex>(target.dataset);
    const notes = checkCleanPass(await context.baseline(hash), names, context.config.data.minAccuracy);
    for (const { text, level } of notes) await context.note(text, level);
  }
  return hashes;
}

/** All results that name the first part change at once, so that no reader meets a mixture. */
async function replaceFirstPart(
  tx: Database,
  { runId, run }: RunContext,
  prepared: Prepared,
  originals: Hash[],
): Promise<void> {
  await lockRun(tx, runId);
  if ((await getRun(tx, runId)).revision !== run.revision)
    throw new Error('The run was changed while its data was read.');
  const results = new StoredResults(tx, runId);
  if (!(await results.need(kinds.prepared)).unread) return;
  await results.replace(kinds.prepared, prepared);
  await results.replace(kinds.originals, originals);
  const [startKey, planKey] = [kinds.roundStart(1), kinds.searchPlan(searchNames.round(1))];
  const [start, plan] = [await results.get(startKey), await results.get(planKey)];
  if (start) await results.replace(startKey, { ...start, baseline: originals[0], reference: originals[0] });
  if (plan) await results.replace(planKey, { ...plan, baselines: originals, firstPart: plan.baselines });
}

async function readRest(context: RunContext, part: Prepared, phase: Progress['phase']): Promise<void> {
  const onProgress = (detail: string): void => context.progress({ phase, detail });
  const { prepared, notes } = await context.job(
    'readRest',
    { request: context.request, prepared: part },
    { onProgress },
  );
  for (const { text, level } of notes) await context.note(text, level);
  const originals = await scoreOriginals(context, prepared, phase, await context.results.need(kinds.originals));
  await context.db.transaction((tx) => replaceFirstPart(tx, context, prepared, originals));
}

/** Reads and scores the rest of a draw, if the run has only its first part, and then measures each model. */
export async function completeOriginals(context: RunContext, phase: Progress['phase']): Promise<void> {
  const prepared = await context.prepared();
  if (prepared.unread) await readRest(context, prepared, phase);
  for (const baseline of await context.results.need(kinds.originals)) await measureModel(context, baseline);
}
