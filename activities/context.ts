import { setMaxListeners } from 'node:events';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { LoadCache } from '../compute/cache.js';
import type { JobOptions, Pool } from '../compute/pool/pool.js';
import { throttled } from '../compute/throttle.js';
import type { RunConfig } from '../core/config.js';
import { messageOf, UserError } from '../core/errors.js';
import type { Note, Progress, RunRequest } from '../core/run.js';
import type { Baseline, Hash } from '../core/target.js';
import { FAILURE_TYPES } from '../core/temporal-names.js';
import type { ArtifactStore } from '../db/artifacts.js';
import type { Database } from '../db/database.js';
import { isOutage, Outage, withoutQuery } from '../db/outage.js';
import { addNote, getRun, type RunRow, setProgress } from '../db/runs.js';
import { type Prepared, Steps, stepKeys } from '../db/steps.js';
import { damagedArtifactIn, diskFull, isDiskFull } from '../db/store-errors.js';
import type { ComputeJobs } from './jobs/index.js';
import { repairRun } from './repair.js';
import type { WorkerSettings } from './settings.js';

export interface Services {
  db: Database;
  store: ArtifactStore;
  pool: Pool<ComputeJobs>;
  settings: WorkerSettings;
  /** How many compute processes all the workers have. */
  allProcesses(): Promise<number>;
  /** Whether Temporal's namespace is known to have our search attributes. */
  searchAttributes?: boolean;
}

const HEARTBEAT_MS = 500;
/** Half the heartbeat's time-out, which leaves room for clocks that differ. */
const FRESH_TASK_MS = 5000;
const PROGRESS_MS = 200;
/** A fault that is no outage and keeps coming back is a defect, which more tries will not cure. */
const MAX_TRIES_AT_A_FAULT = 6;

const baselines = new LoadCache<Baseline>(16);

/** What an activity knows of its run, and its ways to store, compute and report. */
export class RunContext {
  readonly runId: string;
  readonly request: RunRequest;
  readonly config: RunConfig;
  readonly db: Database;
  readonly store: ArtifactStore;
  readonly steps: Steps;
  /** Sent with each heartbeat. */
  details: object = {};
  private readonly report: (progress: Progress) => void;

  constructor(
    readonly services: Services,
    readonly run: RunRow,
    readonly signal: AbortSignal,
  ) {
    this.report = throttled(
      (latest) => void setProgress(services.db, run.id, latest).catch(() => {}),
      PROGRESS_MS,
      signal,
    );
    this.runId = run.id;
    this.request = run.request;
    this.config = run.request.config;
    this.db = services.db;
    this.store = services.store;
    this.steps = new Steps(services.db, run.id, run.revision);
  }

  job<K extends keyof ComputeJobs>(
    name: K,
    input: Parameters<ComputeJobs[K]>[0],
    options: JobOptions = {},
  ): Promise<Awaited<ReturnType<ComputeJobs[K]>>> {
    return this.services.pool.run(name, input, { signal: this.signal, ...options });
  }

  prepared(): Promise<Prepared> {
    return this.steps.need(stepKeys.prepared);
  }

  baseline(hash: Hash): Promise<Baseline> {
    return baselines.get(hash, () => this.store.getJson<Baseline>(hash));
  }

  baselines(hashes: Hash[]): Promise<Baseline[]> {
    return Promise.all(hashes.map((hash) => this.baseline(hash)));
  }

  note(text: string, level: Note['level'] = 'info', key?: string): Promise<void> {
    return addNote(this.db, this.runId, { level, text }, key);
  }

  /** Progress is only for show, so a write that is lost or skipped harms nothing. */
  progress(progress: Progress, details: object = {}): void {
    this.details = { ...progress, ...details };
    this.report(progress);
  }
}

function failureOf(error: unknown, activity: Context, earlierFaults: number): unknown {
  if (activity.cancellationSignal.aborted) return activity.cancellationSignal.reason;
  if (error instanceof UserError) return ApplicationFailure.nonRetryable(error.message, FAILURE_TYPES.user);
  // Temporal's own count of attempts includes those lost to outages and restarts.
  const faults = earlierFaults + Number(!isOutage(error));
  activity.heartbeat({ faults });
  const cause = withoutQuery(error);
  return ApplicationFailure.create({
    message: messageOf(cause).slice(0, 4000) || String(cause),
    type: isOutage(error) ? FAILURE_TYPES.outage : FAILURE_TYPES.fault,
    nonRetryable: faults >= MAX_TRIES_AT_A_FAULT,
    cause: cause instanceof Error ? cause : undefined,
  });
}

/** Heartbeats while `work` runs, and tells Temporal which failures are worth another try. */
export async function asActivity<T>(
  work: (signal: AbortSignal) => Promise<T>,
  details: () => object = () => ({}),
): Promise<T> {
  const activity = Context.current();
  const faults: number = activity.info.heartbeatDetails?.faults ?? 0;
  const beating = setInterval(() => activity.heartbeat({ ...details(), faults }), HEARTBEAT_MS);
  // When the activity ends, for whatever reason, the jobs that it still has waiting are dropped.
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  activity.cancelled.catch((reason: unknown) => ended.abort(reason));
  try {
    return await work(ended.signal);
  } catch (error) {
    throw failureOf(error, activity, faults);
  } finally {
    clearInterval(beating);
    ended.abort();
  }
}

/**
 * A worker that wakes from a freeze finds tasks in its sockets that have long been given to another, such as to record
 * a cancel that was undone since. So Temporal has to vouch for a task that is not fresh.
 */
async function confirmTask(): Promise<void> {
  const { client, info } = Context.current();
  if (Date.now() - info.currentAttemptScheduledTimestampMs < FRESH_TASK_MS) return;
  const task = { namespace: client.options.namespace, taskToken: info.taskToken };
  await client
    .withDeadline(Date.now() + FRESH_TASK_MS, () => client.workflowService.recordActivityTaskHeartbeat(task))
    .catch((error: unknown) => {
      throw new Outage(`Temporal does not confirm that this worker still has the task (${messageOf(error)}).`);
    });
}

/** The error to report. A damaged artifact that could be made again is only a fault, and so gets another try. */
async function afterRepair(context: RunContext, error: unknown): Promise<unknown> {
  const { db, store, run } = context;
  if (isDiskFull(error)) return diskFull(store.folder);
  const culprit = damagedArtifactIn(error);
  if (!culprit) return error;
  const { lost } = await repairRun({ db, store, prepare: (request) => context.job('prepare', request) }, run, culprit);
  if (lost.includes(culprit)) return error;
  await context.note(`The artifact ${culprit} was damaged, and has been made again. Check the disk.`, 'warning');
  return new Error(`The artifact ${culprit} was damaged.`);
}

/** Turns a function of a run's context into an activity that takes the run's id. */
export function forRun<A extends unknown[], T>(
  services: Services,
  work: (context: RunContext, ...args: A) => Promise<T>,
): (runId: string, ...args: A) => Promise<T> {
  return (runId, ...args) => {
    let context: RunContext | undefined;
    const start = async (signal: AbortSignal): Promise<T> => {
      context = new RunContext(services, await getRun(services.db, runId), signal);
      // In this order, the run's revision is one under which the task was wanted.
      await confirmTask();
      try {
        return await work(context, ...args);
      } catch (error) {
        throw await afterRepair(context, error);
      }
    };
    return asActivity(start, () => context?.details ?? {});
  };
}
