import { randomBytes } from 'node:crypto';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { AGENT_DOMAIN } from '../agents/config.js';
import type { CommonResult } from '../core/result/common.js';
import { checkName, type RunRequest } from '../core/run/run.js';
import type { RunSummary } from '../core/run/state.js';
import { UserError } from '../core/util/errors.js';
import { deleteRun, getRun, insertRun, listRuns } from '../db/runs.js';
import { type ConfigSource, readConfig } from '../engine/config-file.js';
import { ResultPool } from '../pool/index.js';
import { Backend, type ClientOptions } from './backend.js';
import { withFurtherRuns } from './further-runs.js';
import { kindOf } from './kinds.js';
import { RunHandle, type RunResult } from './run-handle.js';
import { Schedules } from './schedules.js';
import { currentRun, reconcile, summaryOf } from './status.js';
import { startWorkflow } from './workflow.js';

export interface StartOptions extends ConfigSource {
  /** Default: the run's name, the date and a few random characters. */
  id?: string;
}

function newRunId(name: string): string {
  const slug = name
    .normalize('NFKD')
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[^A-Za-z0-9]+|-+$/g, '')
    .slice(0, 60);
  return `${slug || 'run'}-${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${randomBytes(2).toString('hex')}`;
}

/** The way into aeb from a program. It starts the local stack when a call first needs it. */
export class AebClient {
  readonly schedules: Schedules;
  readonly pool: ResultPool;
  /** @internal */
  readonly backend: Backend;

  constructor(options: ClientOptions = {}) {
    const backend = new Backend(options);
    this.backend = backend;
    this.schedules = new Schedules(backend);
    this.pool = new ResultPool({
      env: backend.env,
      log: backend.log,
      db: async () => (await backend.services()).db,
      store: () => backend.store(),
      temporal: async () => (await backend.servicesForWork()).temporal,
      reconcile: async (run) => reconcile(await backend.services(), run),
    });
  }

  /** Checks the config, the models and the data, and starts a run. A mistake throws a `UserError` and starts nothing. */
  async start<Result extends CommonResult = RunResult>(options: StartOptions): Promise<RunHandle<Result>> {
    if (options.id !== undefined) checkName(options.id, 'run id');
    const given = await readConfig(options);
    const request = await kindOf(given.domain).request(given, this.backend);
    const id = options.id ?? newRunId(request.config.name ?? request.models[0].name);
    const runs =
      given.domain === AGENT_DOMAIN
        ? [{ id, request }]
        : await withFurtherRuns(id, request as RunRequest, this.backend);
    const services = await this.backend.servicesForWork();
    const taken = (id: string): UserError =>
      new UserError(`The run id "${id}" is taken. Pass another --id, or follow that run with "aeb watch ${id}".`);
    // In one transaction, which also gives them one starting time.
    await services.db.transaction(async (tx) => {
      for (const run of runs) if (!(await insertRun(tx, run.id, run.request))) throw taken(run.id);
    });
    for (const [place, run] of runs.entries()) {
      try {
        await startWorkflow(services, await getRun(services.db, run.id));
      } catch (error) {
        for (const unstarted of runs.slice(place)) await deleteRun(services.db, unstarted.id);
        throw error instanceof WorkflowExecutionAlreadyStartedError ? taken(run.id) : error;
      }
    }
    return this.run(id);
  }

  run<Result extends CommonResult = RunResult>(id: string): RunHandle<Result> {
    return new RunHandle(this.backend, id);
  }

  /** The latest first. */
  async list({ limit = 100 }: { limit?: number } = {}): Promise<RunSummary[]> {
    const services = await this.backend.services();
    const runs = await listRuns(services.db, { limit });
    return Promise.all(runs.map(async (run) => summaryOf(await currentRun(services, run))));
  }

  /** Closes this client's connections. The stack and its runs go on. */
  close(): Promise<void> {
    return this.backend.close();
  }
}
