import type { Note, Progress, ReviseConfig } from '../core/run/run.js';
import type { ArtifactStore } from '../db/artifacts.js';
import type { Database } from '../db/database.js';
import { addNote, type RunRow, setProgress } from '../db/runs.js';
import type { TemporalNamespace } from '../db/schema.js';
import { StoredRun } from '../db/stored-run.js';
import type { EngineJobs } from '../engine/jobs/index.js';
import type { ComputeProcesses, RunJob } from '../system/processes/compute-processes.js';
import type { Jobs } from '../system/processes/protocol.js';
import type { HangLimit } from '../system/processes/watch.js';
import { throttled } from '../system/throttle.js';
import type { Helpers } from './search/helpers.js';
import type { WorkerSettings } from './settings.js';

export interface Services {
  db: Database;
  store: ArtifactStore;
  processes: ComputeProcesses<EngineJobs>;
  settings: WorkerSettings;
  reviseConfig: ReviseConfig;
  /** How many compute processes all the workers have. */
  allProcesses(): Promise<number>;
  /** Absent on a worker that only trains. */
  helpers?: Helpers;
  /** Whether Temporal's namespace is known to have our search attributes. */
  searchAttributes?: boolean;
  /** The Temporal that this worker serves. */
  ownNamespace?: TemporalNamespace;
  /** Notes in the store that this database uses it, unless that is done. */
  registerWithStore?(): Promise<void>;
}

const PROGRESS_MS = 200;
const FINISHED_WORK_MS = 2000;

/** A stored run, with one attempt's ways to compute and to report. */
export class RunContext extends StoredRun {
  /** Sent with each heartbeat. */
  details: object = {};
  private readonly report: (progress: Progress) => void;
  private readonly reportWork: (nothing: undefined) => void;

  constructor(
    readonly services: Services,
    run: RunRow,
    readonly signal: AbortSignal,
    /** How many earlier tries at this activity have hung. */
    private readonly hangs = 0,
  ) {
    super(services.db, services.store, run);
    const write = (progress?: Progress): void => void setProgress(this.db, run.id, progress).catch(() => {});
    this.report = throttled(write, PROGRESS_MS, signal);
    this.reportWork = throttled(write, FINISHED_WORK_MS, signal);
  }

  get hangLimit(): HangLimit {
    return hangLimitAfter(this.services, this.hangs);
  }

  /** Runs a job of the engine in a compute process. */
  readonly job = this.runner<EngineJobs>();

  /** The same for the jobs of another table that `worker/compute-process.ts` serves. */
  runner<J extends Jobs>(): RunJob<J> {
    return (name, input, options) =>
      this.services.processes
        .runner<J>({ signal: this.signal, hangLimit: this.hangLimit })(name, input, options)
        .then((result) => {
          this.reportWork(undefined);
          return result;
        });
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

/** Each hang doubles the deadline of the next try, in case the work was only slow. */
export function hangLimitAfter({ settings }: Services, hangs: number): HangLimit {
  return { seconds: settings.hangSeconds, factor: 2 ** hangs };
}
