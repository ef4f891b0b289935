import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type WorkflowHandle, WorkflowNotFoundError } from '@temporalio/client';
import { loadModel } from '../activities/run/model-request.js';
import type { Repaired } from '../activities/run/repair.js';
import type { AgentResult } from '../agents/result.js';
import { type Augmented, type AugmentOptions, augment, recipeSourceOf } from '../collections/augment/index.js';
import type { Exported } from '../collections/exported.js';
import { type ExportedFlips, exportFlips } from '../collections/flips.js';
import type { Recipe } from '../core/recipes/recipe.js';
import type { CommonResult } from '../core/result/common.js';
import type { RunResult as ModelRunResult } from '../core/result/schema.js';
import type { Change, ChangeOf, Decision } from '../core/run/changes.js';
import { isOpen, type RunStatus } from '../core/run/run.js';
import type { RunState } from '../core/run/state.js';
import { SIGNALS } from '../core/run/temporal-names.js';
import { clamp } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { recordChange } from '../db/changes.js';
import { isOutage } from '../db/outage.js';
import { announceInterruption, getRun, setStatus } from '../db/runs.js';
import { damagedArtifactIn } from '../db/store-errors.js';
import { loadConfig } from '../engine/config-file.js';
import { storeModel } from '../engine/model-files.js';
import { findModel } from '../models/index.js';
import type { ModelRun } from '../report/read-content.js';
import { type Backend, withDeadline } from './backend.js';
import { changeRun } from './changes.js';
import { readModelRun } from './current-record.js';
import { furtherRunsOf } from './further-runs.js';
import { type Findings, kindOf, type RunKind } from './kinds.js';
import { inspectStack } from './stack/index.js';
import { readState, reconcile } from './status.js';
import { NO_WORKER } from './waiting.js';
import { restartWorkflow } from './workflow.js';
import { lookUpWorkflow } from './workflow-lookup.js';

/** Looks grow rarer with the wait, so a short run's end shows at once and a long run is not slowed. */
const POLL = { leastMs: 50, mostMs: 1000, shareOfWait: 1 / 30 };
const TEMPORAL_LOOK_MS = 3000;
/** How long `pause`, `resume` and `cancel` wait to see their effect. The request stands after that too. */
const EFFECT_TIMEOUT_MS = 30_000;

const hasStopped = (status: RunStatus): boolean => status === 'failed' || status === 'cancelled';

/** The result of a run of model files. One of agents is an `AgentResult`, and is the only one with `tasks`. */
export type RunResult = ModelRunResult & Partial<Pick<AgentResult, 'tasks'>>;
export type Weights = Omit<ChangeOf<'weights'>, 'kind'>;
export type Budget = Omit<ChangeOf<'budget'>, 'kind'>;

/** One run, whether it is going, paused or over. For a run of agents, `Result` is `AgentResult`. */
export class RunHandle<Result extends CommonResult = RunResult> {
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
    const began = performance.now();
    for (let nextLookAt = 0; !signal?.aborted; ) {
      const isThorough = performance.now() >= nextLookAt;
      if (isThorough) nextLookAt = performance.now() + TEMPORAL_LOOK_MS;
      const state = await readState(services, this.id, isThorough).catch((error: unknown) => {
        if (!isOutage(error)) throw error;
        return last && { ...last, waitingFor: 'Postgres, which does not answer: "aeb up" restarts it' };
      });
      if (state && last && !isThorough && isOpen(state.status)) {
        state.otherTemporal = last.otherTemporal;
        if (state.status === 'running' && state.progress.detail === last.progress.detail)
          state.waitingFor ??= last.waitingFor;
      }
      if (state?.waitingFor && isThorough) {
        const { workerProblem, workerServesOthers, services: running } = await inspectStack({ env: this.backend.env });
        if (state.waitingFor === NO_WORKER && running.worker.pid && !workerServesOthers)
          state.waitingFor = 'the worker, which is starting or busy';
        state.waitingFor = workerProblem ?? state.waitingFor;
      }
      if (state && !isDeepStrictEqual(state, last)) yield state;
      if (state && !isOpen(state.status)) return;
      last = state;
      await sleep(clamp((performance.now() - began) * POLL.shareOfWait, POLL.leastMs, POLL.mostMs));
    }
  }

  /** The result, once the run has completed, failed or been cancelled. */
  async wait(): Promise<Result> {
    for (const run of [this, ...(await this.further())]) for await (const _state of run.follow());
    return this.result();
  }

  /** @internal The runs that harden this one's other models. */
  async further(): Promise<RunHandle[]> {
    const { db } = await this.backend.services();
    return (await furtherRunsOf(db, await getRun(db, this.id))).map(({ id }) => new RunHandle(this.backend, id));
  }

  async result(): Promise<Result> {
    return (await this.findings()).result as Result;
  }

  /** @internal */
  async findings(): Promise<Findings> {
    const read = async (): Promise<Findings> => (await this.kind()).read(this);
    return read().catch(async (error: unknown) => {
      if (!damagedArtifactIn(error)) throw error;
      this.backend.log('An artifact of the run is missing or damaged. Making it again...');
      await this.repair();
      return read();
    });
  }

  /** @internal For work on the run's samples. */
  async modelRun(): Promise<ModelRun> {
    if ((await this.kind()).hasSamples) return readModelRun(this);
    throw new UserError(`The run ${this.id} has no samples to show. "aeb review ${this.id}" lists its challenges.`);
  }

  /** @internal */
  async kind(): Promise<RunKind> {
    return kindOf((await getRun((await this.backend.services()).db, this.id)).request.config.domain);
  }

  /** Checks the run's artifacts, and makes the damaged ones again as far as their sources are still there. */
  async repair(): Promise<Repaired> {
    const run = await getRun((await this.backend.services()).db, this.id);
    return kindOf(run.request.config.domain).repair(this.backend, run);
  }

  async pause(): Promise<RunState> {
    await this.tellAll('paused', (workflow) => workflow.signal(SIGNALS.pause));
    return this.until('paused');
  }

  async resume(): Promise<RunState> {
    await this.tellAll('resumed', (workflow) => workflow.signal(SIGNALS.resume));
    return this.until('running');
  }

  async cancel(): Promise<RunState> {
    await this.tellAll('cancelled', (workflow) => workflow.cancel());
    return this.until('cancelled');
  }

  /** Takes a failed or cancelled run on from its last good step; with `takeOver`, also one of another Temporal. */
  async retry({ takeOver = false }: { takeOver?: boolean } = {}): Promise<RunState> {
    const services = await this.backend.services();
    const stored = await getRun(services.db, this.id);
    if (takeOver && (await lookUpWorkflow(services, stored)).otherTemporal)
      await setStatus(services.db, this.id, 'failed', undefined, stored.activeAt);
    const { status } = await reconcile(services, await getRun(services.db, this.id));
    const stopped = (await furtherRunsOf(services.db, stored)).filter((run) => hasStopped(run.status));
    for (const { id } of stopped) await new RunHandle(this.backend, id).retry();
    if (!hasStopped(status)) {
      if (stopped.length > 0) return this.status();
      throw new UserError(`The run ${this.id} is ${status}. Only a failed or cancelled run can be retried.`);
    }
    await recordChange(services.db, { runId: this.id, id: randomUUID(), kind: 'retry', description: 'Retried.' });
    await restartWorkflow(await this.backend.servicesForWork(), this.id);
    return this.status();
  }

  // Each change is checked, takes effect at once, is recorded in the result, and returns what it did in words.

  /** For the present search and the later ones. Weights that are left out stay as they are. */
  setWeights(weights: Weights): Promise<string> {
    return this.change({ kind: 'weights', ...weights });
  }

  /** Replaces the limits of the present search and the later ones, or the number of rounds. */
  setBudget(budget: Budget): Promise<string> {
    return this.change({ kind: 'budget', ...budget });
  }

  /** Adds to the limits. A run that has ended is taken up again, and its findings are worked out anew. */
  extend(more: Budget): Promise<string> {
    return this.change({ kind: 'extend', ...more });
  }

  /** Has the next generation try a recipe as it is, and breed from it if it does well. */
  inject(recipe: Recipe): Promise<string> {
    return this.change({ kind: 'inject', recipe });
  }

  /** `settings` are the model's own, each as `key=value`. The search begins again from its best recipes. */
  addTarget(path: string, settings: string[] = []): Promise<string> {
    return this.changeTarget(path, settings);
  }

  swapTarget(name: string, path: string, settings: string[] = []): Promise<string> {
    return this.changeTarget(path, settings, name);
  }

  /**
   * A rejected challenge leaves the collection and the training, and the search keeps away from its like. With `hold`,
   * a run that waits for its review goes on at `finishReview`, and not with the last decision.
   */
  review(challenge: string, decision: Decision | 'undecided', { hold }: { hold?: boolean } = {}): Promise<string> {
    return this.change({ kind: 'review', challenge, decision, hold });
  }

  /** Lets a run go on whose review is held, once all the challenges of its round are decided. */
  finishReview(): Promise<string> {
    return this.change({ kind: 'review', finish: true });
  }

  /** Hands a hardening run a model of the user's own, with which its next round goes on. */
  async swapModel(path: string): Promise<void> {
    const { request } = await getRun((await this.backend.services()).db, this.id);
    if (!request.config.harden)
      throw new UserError(`The run ${this.id} has no "harden" section, so it has no rounds to swap a model between.`);
    const stored = await storeModel(await this.backend.store(), await findModel(path));
    await this.tell('given a model', (workflow) => workflow.signal(SIGNALS.swapModel, { stored }));
  }

  async export(folder: string): Promise<Exported> {
    return (await this.findings()).export(folder);
  }

  /** Saves the flips of a run with `search.mode: per-sample`. */
  async exportFlips(folder: string): Promise<ExportedFlips> {
    const engine = await this.backend.engine();
    return exportFlips(folder, engine, (await this.modelRun()).record);
  }

  /** Writes the training data with changed copies of each sample, in its own format, for a trainer of the user's. */
  async augment(folder: string, options: AugmentOptions = {}): Promise<Augmented> {
    const { record } = await this.modelRun();
    const recipes = await recipeSourceOf((await this.backend.services()).db, record);
    const run = { target: record.originals[0].target, config: record.run.request.config, recipes };
    return augment(folder, await this.backend.engine(), run, options);
  }

  private async change(change: Change): Promise<string> {
    return changeRun(this.backend, this.id, change);
  }

  private async changeTarget(path: string, settings: string[], replace?: string): Promise<string> {
    const { request } = await getRun((await this.backend.services()).db, this.id);
    const config = await loadConfig({
      config: request.config,
      models: [path],
      set: settings.map((each) => `models.0.${each}`),
    });
    const [model] = config.models;
    return this.change({
      kind: 'target',
      model,
      replace,
      loaded: await loadModel(await this.backend.store(), model, config),
    });
  }

  /** Tells this run and its further runs. It is too late only if they have all ended. */
  private async tellAll(what: string, message: (workflow: WorkflowHandle) => Promise<unknown>): Promise<void> {
    const told = await Promise.allSettled([this, ...(await this.further())].map((run) => run.tell(what, message)));
    const errors = told.flatMap((each) => (each.status === 'rejected' ? [each.reason] : []));
    const fault = errors.find((error) => !(error instanceof UserError));
    if (fault || errors.length === told.length) throw fault ?? errors[0];
  }

  private async tell(what: string, message: (workflow: WorkflowHandle) => Promise<unknown>): Promise<void> {
    const services = await this.backend.services();
    const { status } = await reconcile(services, await getRun(services.db, this.id));
    const tooLate = (ended: string): UserError =>
      new UserError(`The run ${this.id} ${ended}, so it cannot be ${what}.`);
    if (!isOpen(status)) throw tooLate(`is ${status}`);
    if (what === 'paused' || what === 'cancelled') await announceInterruption(services.db, this.id);
    await withDeadline(services, (temporal) => message(temporal.workflow.getHandle(this.id))).catch(
      (error: unknown) => {
        throw error instanceof WorkflowNotFoundError ? tooLate('has just ended') : error;
      },
    );
  }

  private async until(status: RunStatus): Promise<RunState> {
    for await (const state of this.follow({ signal: AbortSignal.timeout(EFFECT_TIMEOUT_MS) })) {
      if (state.status === status) return state;
    }
    return this.status();
  }
}
