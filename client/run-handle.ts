import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type WorkflowHandle, WorkflowNotFoundError } from '@temporalio/client';
import { storeModel } from '../activities/models.js';
import { UserError } from '../core/errors.js';
import type { RunResult } from '../core/result.js';
import { isOpen, type RunStatus } from '../core/run.js';
import { RUN_WORKFLOW, SIGNALS, TASK_QUEUES } from '../core/temporal-names.js';
import { isOutage } from '../db/database.js';
import { getRun, type RunRow, reopenRun } from '../db/runs.js';
import { readRecord } from '../report/record.js';
import { readResult, resultOf } from '../report/result.js';
import { type Backend, type Services, withDeadline } from './backend.js';
import { type Exported, exportCollection } from './collection/export.js';
import { inspectStack } from './stack/index.js';
import { type RunState, readState } from './status.js';

const POLL_MS = 200;
const POLLS_PER_TEMPORAL_LOOK = 10;
/** How long `pause`, `resume` and `cancel` wait to see their effect. The request stands after that too. */
const EFFECT_TIMEOUT_MS = 30_000;

export async function startWorkflow(
  services: Services,
  { id, schedule, request }: Pick<RunRow, 'id' | 'schedule' | 'request'>,
): Promise<void> {
  const models = request.models.map(({ name }) => name).join(', ');
  await withDeadline(services, (temporal) =>
    temporal.workflow.start(RUN_WORKFLOW, {
      workflowId: id,
      taskQueue: TASK_QUEUES.evaluate,
      args: [schedule ? { schedule } : {}],
      staticSummary: `${request.config.harden ? 'Harden' : 'Find what breaks'} ${models}`.slice(0, 150),
    }),
  );
}

/** One run, whether it is going, paused or over. */
export class RunHandle {
  constructor(
    /** @internal */
    readonly backend: Backend,
    readonly id: string,
  ) {}

  async status(): Promise<RunState> {
    return readState(await this.backend.services(), this.id, true);
  }

  /** Yields the run's state whenever it changes, the last time when it has ended. It rides out restarts of the services. */
  async *follow({ signal }: { signal?: AbortSignal } = {}): AsyncGenerator<RunState> {
    const services = await this.backend.services();
    let last: RunState | undefined;
    for (let poll = 0; !signal?.aborted; poll++) {
      const isThorough = poll % POLLS_PER_TEMPORAL_LOOK === 0;
      const state = await readState(services, this.id, isThorough).catch((error: unknown) => {
        if (!isOutage(error)) throw error;
        return last && { ...last, waitingFor: 'Postgres, which does not answer: "aeb up" restarts it' };
      });
      if (state && !isThorough && state.status === 'running') state.waitingFor ??= last?.waitingFor ?? null;
      if (state?.waitingFor && isThorough) {
        state.waitingFor = (await inspectStack({ env: this.backend.env })).workerProblem ?? state.waitingFor;
      }
      if (state && !isDeepStrictEqual(state, last)) yield state;
      if (state && !isOpen(state.status)) return;
      last = state;
      await sleep(POLL_MS);
    }
  }

  /** The result, once the run has completed, failed or been cancelled. */
  async wait(): Promise<RunResult> {
    for await (const _state of this.follow());
    return this.result();
  }

  async result(): Promise<RunResult> {
    await this.status();
    return readResult((await this.backend.services()).db, await this.backend.store(), this.id);
  }

  async pause(): Promise<RunState> {
    await this.tell('paused', (workflow) => workflow.signal(SIGNALS.pause));
    return this.until('paused');
  }

  async resume(): Promise<RunState> {
    await this.tell('resumed', (workflow) => workflow.signal(SIGNALS.resume));
    return this.until('running');
  }

  async cancel(): Promise<RunState> {
    await this.tell('cancelled', (workflow) => workflow.cancel());
    return this.until('cancelled');
  }

  /** Takes a failed or cancelled run on from its last good step. */
  async retry(): Promise<RunState> {
    const services = await this.backend.services();
    const { status } = await this.status();
    if (status !== 'failed' && status !== 'cancelled') {
      throw new UserError(`The run ${this.id} is ${status}. Only a failed or cancelled run can be retried.`);
    }
    // A run records how it ended a moment before its workflow closes.
    await services.temporal.workflow
      .getHandle(this.id)
      .result()
      .catch(() => {});
    await reopenRun(services.db, this.id);
    await startWorkflow(services, await getRun(services.db, this.id));
    return this.status();
  }

  /** Hands the race a model of the user's own, with which its next round goes on. */
  async swapModel(path: string): Promise<void> {
    const { request } = await getRun((await this.backend.services()).db, this.id);
    if (!request.config.harden)
      throw new UserError(`The run ${this.id} has no "harden" section, so it has no rounds to swap a model between.`);
    const stored = await storeModel(await this.backend.store(), path);
    await this.tell('given a model', (workflow) => workflow.signal(SIGNALS.swapModel, { stored }));
  }

  async export(folder: string): Promise<Exported> {
    const lab = await this.backend.lab();
    const record = await readRecord((await this.backend.services()).db, lab.store, this.id);
    return exportCollection(folder, lab, record, await resultOf(record, lab.store));
  }

  private async tell(what: string, message: (workflow: WorkflowHandle) => Promise<unknown>): Promise<void> {
    const { status } = await this.status();
    const tooLate = (ended: string): UserError =>
      new UserError(`The run ${this.id} ${ended}, so it cannot be ${what}.`);
    if (!isOpen(status)) throw tooLate(`is ${status}`);
    await withDeadline(await this.backend.services(), (temporal) =>
      message(temporal.workflow.getHandle(this.id)),
    ).catch((error: unknown) => {
      throw error instanceof WorkflowNotFoundError ? tooLate('has just ended') : error;
    });
  }

  private async until(status: RunStatus): Promise<RunState> {
    for await (const state of this.follow({ signal: AbortSignal.timeout(EFFECT_TIMEOUT_MS) })) {
      if (state.status === status) return state;
    }
    return this.status();
  }
}
