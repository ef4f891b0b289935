import { setMaxListeners } from 'node:events';
import { Context } from '@temporalio/activity';
import type { RunConfig } from '../core/config/schema.js';
import type { Note, Progress, ReviseConfig, RunRequest } from '../core/run/run.js';
import type { Baseline, Hash } from '../core/samples/target.js';
import { messageOf, UserError } from '../core/util/errors.js';
import { shortList } from '../core/util/format.js';
import type { ArtifactStore } from '../db/artifacts.js';
import type { Database } from '../db/database.js';
import { kinds, type Prepared } from '../db/kinds.js';
import { Outage } from '../db/outage.js';
import { StoredResults } from '../db/results.js';
import { addNote, getRun, type RunRow, setProgress, wasInterruptedWithin } from '../db/runs.js';
import type { TemporalNamespace } from '../db/schema.js';
import { damagedArtifactIn, diskFull, isDiskFull } from '../db/store-errors.js';
import { recordNamespace } from '../db/temporal-namespace.js';
import type { EngineJobs } from '../engine/jobs/index.js';
import { LoadCache } from '../system/cache.js';
import type { ComputeProcesses, RunJob } from '../system/processes/compute-processes.js';
import type { Jobs } from '../system/processes/protocol.js';
import type { Patience } from '../system/processes/watch.js';
import { Hang } from '../system/programs/hang.js';
import { throttled } from '../system/throttle.js';
import { failureOf, type Setbacks, setbacksOf } from './failures.js';
import { keepBeating } from './heartbeat.js';
import { repairRun } from './repair.js';
import type { WorkerSettings } from './settings.js';

export interface Services {
  db: Database;
  store: ArtifactStore;
  processes: ComputeProcesses<EngineJobs>;
  settings: WorkerSettings;
  reviseConfig: ReviseConfig;
  /** How many compute processes all the workers have. */
  allProcesses(): Promise<number>;
  /** Whether Temporal's namespace is known to have our search attributes. */
  searchAttributes?: boolean;
  /** The Temporal that this worker serves. */
  ownNamespace?: TemporalNamespace;
  /** Notes in the store that this database uses it, unless that is done. */
  registerWithStore?(): Promise<void>;
}

/** Well within the heartbeat's time-out, which leaves room for clocks that differ. */
const FRESH_TASK_MS = 5000;
const PROGRESS_MS = 200;
const FINISHED_WORK_MS = 2000;
/** Time for the workflow to take a client's request and cancel the work. */
const CANCEL_EXPECTED_SECONDS = 10;

const baselines = new LoadCache<Baseline>(16);

/** What an activity knows of its run, and its ways to store, compute and report. */
export class RunContext {
  readonly runId: string;
  readonly request: RunRequest;
  readonly config: RunConfig;
  readonly db: Database;
  readonly store: ArtifactStore;
  readonly results: StoredResults;
  /** Sent with each heartbeat. */
  details: object = {};
  private readonly report: (progress: Progress) => void;
  private readonly reportWork: (nothing: null) => void;

  constructor(
    readonly services: Services,
    readonly run: RunRow,
    readonly signal: AbortSignal,
    /** How many earlier tries at this activity have hung. */
    private readonly hangs = 0,
  ) {
    this.reportWork = throttled(() => void setProgress(services.db, run.id).catch(() => {}), FINISHED_WORK_MS, signal);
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
    this.results = new StoredResults(services.db, run.id, run.revision);
  }

  get patience(): Patience {
    return patienceAfter(this.services, this.hangs);
  }

  /** Runs a job of the engine in a compute process. */
  readonly job = this.runner<EngineJobs>();

  /** The same for the jobs of another table that `worker/compute-process.ts` serves. */
  runner<J extends Jobs>(): RunJob<J> {
    return (name, input, options) =>
      this.services.processes
        .runner<J>({ signal: this.signal, patience: this.patience })(name, input, options)
        .then((result) => {
          this.reportWork(null);
          return result;
        });
  }

  expectsCancel(): Promise<boolean> {
    return wasInterruptedWithin(this.db, this.runId, CANCEL_EXPECTED_SECONDS);
  }

  /** What is being worked on, to follow the name of a step in a message. */
  subject(): string {
    const { detail } = this.details as Partial<Progress>;
    return ` of ${shortList(this.request.models.map(({ name }) => name))}${detail ? ` (${detail})` : ''}`;
  }

  prepared(): Promise<Prepared> {
    return this.results.need(kinds.prepared);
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

/** Heartbeats while `work` runs, and tells Temporal which failures are worth another try. */
export async function asActivity<T>(
  work: (signal: AbortSignal, setbacks: Setbacks) => Promise<T>,
  context: () => RunContext | undefined = () => undefined,
): Promise<T> {
  const activity = Context.current();
  const setbacks = setbacksOf(activity);
  const stopBeating = keepBeating(
    activity,
    () => ({ ...context()?.details, ...setbacks }),
    async () => (await context()?.expectsCancel()) ?? false,
  );
  // When the activity ends, for whatever reason, the jobs that it still has waiting are dropped.
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  activity.cancelled.catch((reason: unknown) => ended.abort(reason));
  try {
    return await work(ended.signal, setbacks);
  } catch (error) {
    throw failureOf(error, activity, context()?.subject() ?? '');
  } finally {
    stopBeating();
    ended.abort();
  }
}

/** Each hang doubles the deadline of the next try, in case the work was only slow. */
export function patienceAfter({ settings }: Services, hangs: number): Patience {
  return { seconds: settings.hangSeconds, factor: 2 ** hangs };
}

/** A run that another Temporal has taken over gets no more work from this one. Nights and older runs are tied here. */
async function checkTies({ db, ownNamespace, registerWithStore }: Services, { id, temporal }: RunRow): Promise<void> {
  await registerWithStore?.();
  if (!ownNamespace) return;
  if (!temporal) await recordNamespace(db, id, ownNamespace, false);
  else if (temporal.id !== ownNamespace.id)
    throw new UserError(`The run ${id} belongs to the Temporal at ${temporal.place}.`);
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
  if (error instanceof Hang) await context.note(`${error.message} It was ended.`, 'warning', 'hang');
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
    const start = async (signal: AbortSignal, { hangs }: Setbacks): Promise<T> => {
      context = new RunContext(services, await getRun(services.db, runId), signal, hangs);
      // In this order, the run's revision is one under which the task was wanted.
      await confirmTask();
      await checkTies(services, context.run);
      try {
        return await work(context, ...args);
      } catch (error) {
        throw await afterRepair(context, error);
      }
    };
    return asActivity(start, () => context);
  };
}
