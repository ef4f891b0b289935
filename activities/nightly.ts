import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import { recipeId } from '../core/recipes/recipe.js';
import { isOpen } from '../core/run/run.js';
import { accuracyOn } from '../core/samples/target.js';
import { uniqueBy } from '../core/util/arrays.js';
import { deriveSeed } from '../core/util/random.js';
import { judgeCandidate } from '../core/verdict/promotion.js';
import { differencesOf } from '../core/verdict/toughness.js';
import { type Database, shortTransaction } from '../db/database.js';
import { kinds } from '../db/kinds.js';
import { StoredResults } from '../db/results.js';
import { countRuns, findRun, insertRun, listRuns } from '../db/runs.js';
import { findChampion, getSchedule, promote, recordOriginal, setArchive } from '../db/schedules.js';
import type { RunContext } from './context.js';
import { underPooled } from './evaluation/choose.js';
import { confirmationSamples } from './measure/recipes.js';
import { finalistsUpTo, hardenOf } from './round/index.js';

const ARCHIVE_SIZE = 200;
const WEBHOOK_TIMEOUT_MS = 10_000;

/** Temporal's overlap rule knows only the executions that the schedule began, and not those of an upgrade or a retry. */
async function openLastNight(db: Database, schedule: string): Promise<string | null> {
  const [last] = await listRuns(db, { schedule, limit: 1 });
  if (!last || !isOpen(last.status)) return null;
  const workflow = await Context.current()
    .client.workflow.getHandle(last.id)
    .describe()
    .catch((error: unknown) => (error instanceof WorkflowNotFoundError ? null : Promise.reject(error)));
  return workflow?.status.name === 'RUNNING' ? last.id : null;
}

/**
 * Makes tonight's run: the schedule's config and today's data, from the champion and the archive so far. Returns why the
 * night is skipped, if it is.
 */
export async function openNight(db: Database, name: string, runId: string): Promise<string | null> {
  if (await findRun(db, runId)) return null;
  const open = await openLastNight(db, name);
  if (open) return `The night ${open} is still open, and nights do not overlap.`;
  const { request, archive, champion: version } = await getSchedule(db, name);
  const champion = await findChampion(db, name, version);
  const night = await countRuns(db, name);
  const [first, ...others] = request.models;
  const seed = night === 0 ? request.config.seed : deriveSeed(request.config.seed, 'night', night);
  const tonight = {
    config: { ...request.config, seed },
    models: [champion ? { ...first, stored: champion.target.model } : first, ...others],
    inherited: [...archive, ...request.inherited],
    collected: [...archive, ...request.collected],
    champion: champion && { version, target: champion.target, cleanDrop: champion.cleanDrop },
  };
  await insertRun(db, runId, tonight, name);
  return null;
}

/** The gate. Like every decision it reads the search split, so the held-out figures stay fit to report. */
export async function judgeNight(context: RunContext): Promise<void> {
  const { results, runId, request } = context;
  const schedule = context.run.schedule as string;
  const models = await results.need(kinds.evaluatedModels);
  const places = [models.findIndex(({ group }) => group === 'hardened'), 0];
  const [candidate, champion] = await context.baselines(places.map((place) => models[place].baseline));
  const samples = await confirmationSamples(context, 'search');
  const [ours, theirs] = await underPooled(
    context,
    places.map((place) => models[place].baseline),
    samples,
  );
  const compared = [
    { baseline: candidate, outcomes: ours },
    { baseline: champion, outcomes: theirs },
  ];
  const differences = differencesOf(compared, samples, context.config.seed);
  const cleanDrop =
    (request.champion?.cleanDrop ?? 0) + accuracyOn(champion, 'search') - accuracyOn(candidate, 'search');
  const { passes, reason } =
    models[places[0]].baseline === models[0].baseline
      ? { passes: false, reason: 'Every round cost too much clean accuracy and was rolled back.' }
      : judgeCandidate({ differences, cleanDrop, maxCleanDrop: hardenOf(context).maxCleanDrop });
  const found = await finalistsUpTo(context, (await results.series(kinds.roundStart, 1)).length);
  const beaten = request.champion?.version ?? 0;

  await shortTransaction(context.db, (tx) =>
    new StoredResults(tx, runId).once(kinds.promotion, async () => {
      const { archive } = await getSchedule(tx, schedule);
      await setArchive(tx, schedule, uniqueBy([...found.flat(), ...archive], recipeId).slice(0, ARCHIVE_SIZE));
      await recordOriginal(tx, {
        schedule,
        runId,
        target: champion.target,
        cleanDrop: 0,
        reason: 'The model in the config.',
      });
      const version = passes
        ? await promote(tx, { schedule, runId, target: candidate.target, cleanDrop, reason }, beaten)
        : null;
      if (version !== null) return { promoted: true, reason, version };
      const standing = (await getSchedule(tx, schedule)).champion;
      return {
        promoted: false,
        reason: passes ? 'The champion was changed during the night.' : reason,
        version: standing,
      };
    }),
  );
}

/** Posts how a night ended to the worker's webhook, if it has one. */
export async function reportNight(context: RunContext): Promise<void> {
  const { webhookUrl } = context.services.settings;
  if (!webhookUrl) return;
  const { id: runId, schedule, status, error } = context.run;
  const promotion = await context.results.get(kinds.promotion);
  const { champion: version, request } = await getSchedule(context.db, schedule as string);
  const champion = await findChampion(context.db, schedule as string, version);
  const outcome = promotion ? (promotion.promoted ? 'promoted' : 'refused') : status;
  const reason = promotion?.reason ?? error?.message ?? null;
  const body = {
    // Chat services show this field.
    text: `aeb ${schedule}: ${outcome}. ${reason ?? ''}`.trim(),
    schedule,
    runId,
    status,
    outcome,
    reason,
    champion: { version, file: await context.store.modelPath(champion?.target.model ?? request.models[0].stored) },
  };
  // The address is a secret, so no error may quote it.
  const response = await fetch(webhookUrl, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(WEBHOOK_TIMEOUT_MS),
  }).catch(() => null);
  if (!response?.ok)
    throw new Error(`The webhook ${response ? `answered ${response.status}` : 'could not be reached'}.`);
}
