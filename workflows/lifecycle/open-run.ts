import {
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  currentUpdateInfo,
  defineSignal,
  defineUpdate,
  setDefaultSignalHandler,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { Swap } from '../../activities/round/index.js';
import type { Inheritance } from '../../activities/upgrade.js';
import { type Change, problemWith } from '../../core/run/changes.js';
import type { RunError } from '../../core/run/run.js';
import { CHANGE_UPDATE, FAILURE_TYPES, SIGNALS } from '../../core/run/temporal-names.js';
import { activity } from '../activities.js';
import { type ChildInput, type ChildReport, reportSignal, reviewedSignal, runChild } from './child.js';
import { Display, type ShownProgress } from './display.js';
import { type Stage, Stages } from './stages.js';

// Signals need no reply and no worker, so any tool can send them. A change can be refused, so it is an update.
const changeUpdate = defineUpdate<string, [Change]>(CHANGE_UPDATE);

export interface RunInput {
  /** For whoever reads the input in Temporal's UI. The activities take the config from Postgres. */
  about?: object;
  /** Set on a schedule's nights. */
  schedule?: string;
  /** After an upgrade: Temporal's id of the earlier release's execution, whose place this one takes. */
  replaces?: string;
  // These three are carried across continue-as-new.
  paused?: boolean;
  swap?: Swap | null;
  finished?: Stage[];
}

interface StageOptions<T> {
  /** Shown when the stage begins. */
  progress: ShownProgress;
  /** Whether no change but a new target can undo this stage or an earlier one. */
  isFinal?(result: T): boolean;
}

/** Unwinds the run to its top, where it continues as new. */
export class HistoryFull extends Error {}

export function runErrorOf(error: unknown): RunError {
  if (error instanceof ApplicationFailure)
    return { message: error.message, isUserError: error.type === FAILURE_TYPES.user };
  if (error instanceof Error && error.cause) return runErrorOf(error.cause);
  return { message: error instanceof Error ? error.message : String(error), isUserError: false };
}

/** A run while its workflow is open: it answers signals and updates, and remembers the stages that are finished. */
export class OpenRun {
  readonly id = workflowInfo().workflowId;
  /** A model of the user's that waits for the next round. */
  swap: Swap | null;
  private readonly display: Display;
  private readonly stages: Stages;
  private paused?: boolean;
  private isRecordedAsPaused = false;
  /** Changes that wait for the work to stop. Each makes itself and settles its update. */
  private readonly changes: (() => Promise<void>)[] = [];
  private isEnding = false;
  private interrupt = (): void => {};
  private tellOfReview = async (): Promise<void> => {};

  constructor(private readonly input: RunInput) {
    this.display = new Display(input.schedule);
    this.stages = new Stages(input.finished);
    this.paused = input.paused;
    this.swap = input.swap ?? null;
    const signals: Record<string, (argument: unknown) => void> = {
      [SIGNALS.pause]: () => {
        this.paused = true;
        this.interrupt();
      },
      [SIGNALS.resume]: () => {
        this.paused = false;
      },
      [SIGNALS.swapModel]: (model) => {
        this.swap = { id: uuid4(), model };
      },
    };
    // Signals that came before the start are handed out in their order only to a default handler.
    setDefaultSignalHandler((name, argument) => void (Object.hasOwn(signals, name) && signals[name](argument)));
    for (const [name, handler] of Object.entries(signals)) setHandler(defineSignal<[unknown]>(name), handler);
    setHandler(reportSignal, (report) => this.takeReport(report));
    setHandler(changeUpdate, (change) => this.change(currentUpdateInfo()?.id ?? uuid4(), change), {
      description: 'Change weights or budget, extend, inject a recipe, add or swap a target, or review a challenge',
      validator: (change) => {
        const problem = problemWith(change);
        if (problem) throw ApplicationFailure.nonRetryable(problem, FAILURE_TYPES.user);
        if (this.isEnding) throw ApplicationFailure.nonRetryable('The run is ending.', FAILURE_TYPES.ending);
      },
    });
  }

  show(progress: ShownProgress): void {
    this.display.show(progress);
  }

  /** The first stage. Its plan names the model, and says whether Temporal knows the search attributes. */
  async prepare<T extends { model: string; searchAttributes: boolean }>(work: () => Promise<T>): Promise<T> {
    const plan = await this.stage('prepare', { progress: { phase: 'prepare' }, isFinal: () => true }, work);
    if (plan.searchAttributes) this.display.model = plan.model;
    return plan;
  }

  /** Runs `work` unless it is finished. Between two stages the run may continue as new, so run one at a time. */
  async stage<T>(name: string, { progress, isFinal }: StageOptions<T>, work: () => Promise<T>): Promise<T> {
    let isNew = false;
    const begin = (): Promise<T> => {
      isNew = true;
      this.show(progress);
      return work();
    };
    const result = await this.stages.once(name, begin, isFinal);
    // Only after new work, so that every history moves the run on.
    if (isNew && workflowInfo().continueAsNewSuggested) throw new HistoryFull();
    return result;
  }

  /** A stage that is a child workflow. */
  child<I extends ChildInput, R>(
    workflow: (input: I) => Promise<R>,
    { name, summary, ...options }: { name: string; summary: string } & StageOptions<R>,
    given: Omit<I, keyof ChildInput>,
  ): Promise<R> {
    const finished = this.stages.within(name);
    const input = { runId: this.id, ...given, ...(finished.length > 0 && { finished }) } as I;
    const work = (): Promise<R> =>
      runChild(workflow, { name, summary }, input, (handle) => {
        // A child that has closed waits for no review.
        this.tellOfReview = () => handle.signal(reviewedSignal).catch(() => {});
      });
    return this.stage(name, options, work);
  }

  /** Takes on what an earlier release's execution was told. What this one has been told since comes later, and wins. */
  inherit({ paused, swap, changes, status }: Inheritance): void {
    this.paused ??= paused;
    this.swap ??= swap;
    this.isRecordedAsPaused = status === 'paused';
    // Nobody waits for the answer to these.
    this.changes.unshift(
      ...changes.map(
        ({ id, change }) =>
          () =>
            this.apply(id, change).then(ignore, ignore),
      ),
    );
  }

  /** Runs `outline` to its end. A pause or a change cancels it and starts it over, past the stages that are finished. */
  async complete(outline: () => Promise<void>): Promise<void> {
    let isDone = false;
    while (!isDone || this.changes.length > 0) {
      await this.holdWhileAsked();
      const scope = new CancellationScope();
      let interrupted = false;
      this.interrupt = () => {
        interrupted = true;
        scope.cancel();
      };
      try {
        isDone = false;
        await scope.run(outline);
        isDone = true;
      } catch (error) {
        // Temporal does not retry work that it was asked to cancel, so any failure may follow. A real one comes back.
        if (!interrupted || error instanceof HistoryFull || CancellationScope.current().consideredCancelled)
          throw error;
        if (workflowInfo().continueAsNewSuggested) throw new HistoryFull();
      } finally {
        this.interrupt = () => {};
      }
    }
    this.isEnding = true;
  }

  /** Answers the updates that are still open, and returns what the next history needs. */
  async handOver(): Promise<RunInput> {
    do {
      await this.makeChanges();
      await condition(() => allHandlersFinished() || this.changes.length > 0);
    } while (this.changes.length > 0);
    const { about, schedule } = this.input;
    return { about, schedule, paused: this.paused, swap: this.swap, finished: this.stages.finished };
  }

  /** Takes no more updates, and answers those that are open. */
  async end(): Promise<void> {
    this.isEnding = true;
    await this.handOver();
  }

  private takeReport({ progress, usedSwap, stopped }: ChildReport): void {
    if (progress) this.show(progress);
    if (usedSwap && usedSwap === this.swap?.id) this.swap = null;
    if (stopped) this.stages.setWithin(stopped.name, stopped.finished);
  }

  /** A review is made while the work goes on. Any other change waits for it to stop. */
  private async change(id: string, change: Change): Promise<string> {
    if (change.kind !== 'review') {
      return new Promise((resolve, reject) => {
        this.changes.push(() => this.apply(id, change).then(resolve, reject));
        this.interrupt();
      });
    }
    const description = await this.apply(id, change);
    await this.tellOfReview();
    return description;
  }

  private async apply(id: string, change: Change): Promise<string> {
    let isRefused = false;
    try {
      return await activity(`Apply a change: ${change.kind}`).applyChange(this.id, id, change);
    } catch (error) {
      isRefused = runErrorOf(error).isUserError;
      throw error;
    } finally {
      // After any other failure, the change may have been made all the same.
      if (!isRefused && change.kind !== 'review') this.stages.forget({ all: change.kind === 'target' });
    }
  }

  private async makeChanges(): Promise<void> {
    for (let next = this.changes.shift(); next; next = this.changes.shift()) await next();
  }

  private async holdWhileAsked(): Promise<void> {
    while (this.paused || this.isRecordedAsPaused || this.changes.length > 0) {
      const paused = this.paused ?? false;
      if (paused) this.show({ phase: 'paused' });
      if (paused !== this.isRecordedAsPaused) {
        this.isRecordedAsPaused = paused;
        await activity(`Record the ${paused ? 'pause' : 'resume'}`).recordPause(this.id, uuid4(), paused);
      } else if (this.changes.length > 0) await this.makeChanges();
      else await condition(() => !this.paused || this.changes.length > 0);
    }
  }
}

function ignore(): void {}
