import { reviseConfig, suggest } from '../../../core/config/check.js';
import { type Change, type ChangeOf, changeSchema } from '../../../core/run/changes.js';
import type { ReviseConfig, RunRequest } from '../../../core/run/run.js';
import { UserError } from '../../../core/util/errors.js';
import { findChange, isAuthorised, recordChange } from '../../../db/changes.js';
import { type Database, shortTransaction } from '../../../db/database.js';
import { advanceRevision, getRun, lockRun } from '../../../db/runs.js';
import { optionsOf } from '../../../domains/index.js';
import type { RunContext } from '../../context.js';
import { review } from '../../round/review.js';
import { withUniqueName } from '../model-request.js';
import { RunEditor } from './editor.js';

/** A change to a run's targets, once the model has been tried on the data. */
interface Retarget {
  kind: 'target';
  request: RunRequest;
  what: string;
}

async function perform(
  tx: Database,
  runId: string,
  change: Exclude<Change, { kind: 'target' }> | Retarget,
  revise: ReviseConfig,
): Promise<string> {
  if (change.kind === 'review') return review(tx, runId, change);
  const editor = await RunEditor.of(tx, await getRun(tx, runId), revise);
  if (change.kind === 'weights') return editor.weights(change);
  if (change.kind === 'inject') return editor.inject(change);
  return change.kind === 'target' ? editor.retarget(change.request, change.what) : editor.budget(change);
}

/** Makes and records a change, once for each id. Returns what was done, in words. */
export function commitChange(
  db: Database,
  runId: string,
  id: string,
  change: Parameters<typeof perform>[2],
  revise: ReviseConfig,
): Promise<string> {
  return shortTransaction(db, async (tx) => {
    // A review is made while the work goes on, and does no harm if it is made twice.
    const rewrites = change.kind !== 'review';
    if (rewrites) await lockRun(tx, runId);
    const earlier = await findChange(tx, runId, id);
    if (earlier) return earlier.description;
    const description = await perform(tx, runId, change, revise);
    if (rewrites) await advanceRevision(tx, runId);
    await recordChange(tx, { runId, id, kind: change.kind, description });
    return description;
  });
}

async function checkedRetarget(context: RunContext, change: ChangeOf<'target'>): Promise<Retarget> {
  const { request, db, runId } = context;
  const { model, replace, loaded } = change;
  // Its paths go into the run's config, from where a repair would read them.
  if (!loaded || !(await isAuthorised(db, runId, change)))
    throw new UserError(`The worker reads no file that only an update names. Use "aeb target ${runId} --model FILE".`);
  if (context.run.schedule)
    throw new UserError("A night's targets are its schedule's. Make the schedule again with the new models.");
  const names = request.models.map(({ name }) => name);
  const place = replace === undefined ? names.length : names.indexOf(replace);
  if (place < 0) throw new UserError(`The run has no target "${replace}". ${suggest(replace ?? '', names)}`);
  const models = request.config.models.toSpliced(place, 1, model);
  const config = reviseConfig(request.config, { models }, optionsOf(request.config.domain, request.config.task));
  const entry = withUniqueName(loaded, names.toSpliced(place, 1));
  const { collected, inherited } = request;
  const furtherRuns = request.furtherRuns?.filter((further) => further.model !== replace);
  const next: RunRequest = {
    config,
    models: request.models.toSpliced(place, 1, entry),
    inherited,
    collected,
    furtherRuns,
  };
  await context.job('prepare', next);
  return {
    kind: 'target',
    request: next,
    what: replace ? `Swapped the target ${replace} for ${entry.name}` : `Added the target ${entry.name}`,
  };
}

export async function applyChange(context: RunContext, id: string, given: Change): Promise<string> {
  const change = changeSchema.parse(given);
  const earlier = await findChange(context.db, context.runId, id);
  if (earlier) return earlier.description;
  const checked = change.kind === 'target' ? await checkedRetarget(context, change) : change;
  return commitChange(context.db, context.runId, id, checked, context.services.reviseConfig);
}
