import type { RunConfig } from '../core/config/schema.js';
import type { Note, Progress, ReviseConfig, RunRequest } from '../core/run/run.js';
import type { Baseline, Hash } from '../core/samples/target.js';
import type { ArtifactStore } from '../db/artifacts.js';
import type { Database } from '../db/database.js';
import { kinds, type Prepared } from '../db/kinds.js';
import { StoredResults } from '../db/results.js';
import { addNote, type RunRow, setProgress } from '../db/runs.js';
import type { TemporalNamespace } from '../db/schema.js';
import type { EngineJobs } from '../engine/jobs/index.js';
import { LoadCache } from '../system/cache.js';
import type { ComputeProcesses, RunJob } from '../system/processes/compute-processes.js';
import type { Jobs } from '../system/processes/protocol.js';
import type { Patience } from '../system/processes/watch.js';
import { throttled } from '../system/throttle.js';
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

const PROGRESS_MS = 200;
const FINISHED_WORK_MS = 2000;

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

/** Each hang doubles the deadline of the next try, in case the work was only slow. */
export function patienceAfter({ settings }: Services, hangs: number): Patience {
  return { seconds: settings.hangSeconds, factor: 2 ** hangs };
}
