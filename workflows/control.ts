import {
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  currentUpdateInfo,
  defineSignal,
  defineUpdate,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { Swap } from '../activities/race.js';
import { type Change, problemWith } from '../core/run/changes.js';
import { CHANGE_UPDATE, FAILURE_TYPES, SIGNALS } from '../core/run/temporal-names.js';
import { activity } from './activities.js';
import { Display } from './display.js';

// Signals need no reply and no worker, so any tool can send them. A change can be refused, so it is an update.
const pauseSignal = defineSignal(SIGNALS.pause);
const resumeSignal = defineSignal(SIGNALS.resume);
const swapModelSignal = defineSignal<[model: unknown]>(SIGNALS.swapModel);
const changeUpdate = defineUpdate<string, [Change]>(CHANGE_UPDATE);

/** All that a run carries across continue-as-new. Its results are in Postgres. */
export interface RunInput {
  /** For whoever reads the input in Temporal's UI. The run itself takes its config from Postgres. */
  about?: object;
  /** Set on a schedule's nights. */
  schedule?: string;
  paused?: boolean;
  swap?: Swap | null;
  /** The results of the stages that are done, by name. */
  finished?: Record<string, unknown>;
  /** Starts a new history at this many events, if Temporal has not suggested it before. */
  maxHistory?: number;
}

/** Unwinds the run to its top, where it continues as new. */
export class HistoryFull extends Error {}

/** A run's answer to signals and updates, and its memory of the stages that it has finished. */
export class RunControl {
  readonly runId = workflowInfo().workflowId;
  readonly display: Display;
  swap: Swap | null;
  /** Counts the reviews that have come in, so that a wait can wake on each. */
  reviews = 0;
  private paused: boolean;
  private finished: Record<string, unknown>;
  /** Changes that wait for the work to stop. Each makes itself and settles its update. */
  private readonly changes: (() => Promise<void>)[] = [];
  private isEnding = false;
  private interrupt = (): void => {};

  constructor(private readonly input: RunInput) {
    this.display = new Display(input.schedule);
    this.paused = input.paused ?? false;
    this.swap = input.swap ?? null;
    this.finished = input.finished ?? {};
    setHandler(pauseSignal, () => {
      this.paused = true;
      this.interrupt();
    });
    setHandler(resumeSignal, () => {
      this.paused = false;
    });
    setHandler(swapModelSignal, (model) => {
      this.swap = { id: uuid4(), model };
    });
    setHandler(changeUpdate, (change) => this.change(change), {
      description: 'Change weights or budget, extend, inject a recipe, add or swap a target, or review a challenge',
      validator: (change) => {
        const problem = problemWith(change);
        if (problem) throw ApplicationFailure.nonRetryable(problem, FAILURE_TYPES.user);
        if (this.isEnding) throw ApplicationFailure.nonRetryable('The run is ending.', FAILURE_TYPES.ending);
      },
    });
  }

  /** Runs `work` to its end. A pause or a change cancels it and starts it over, which repeats nothing that is stored. */
  async steer(work: () => Promise<void>): Promise<void> {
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
        await scope.run(work);
        isDone = true;
      } catch (error) {
        // Temporal does not retry work that it was asked to cancel, so any failure may follow. A real one comes back.
        if (!interrupted || error instanceof HistoryFull || CancellationScope.current().consideredCancelled)
          throw error;
      } finally {
        this.interrupt = () => {};
      }
    }
    this.isEnding = true;
  }

  /** Runs a stage once in the life of the run. */
  async stage<T>(name: string, work: () => Promise<T>): Promise<T> {
    if (name in this.finished) return this.finished[name] as T;
    const result = await work();
    this.finished[name] = result ?? null;
    this.boundHistory();
    return result;
  }

  /** Call only where nothing else is in flight, and after progress, so that every history moves the run on. */
  boundHistory(): void {
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    if (continueAsNewSuggested || historyLength >= (this.input.maxHistory ?? Infinity)) throw new HistoryFull();
  }

  /** Answers the updates that are still open, and returns what the next history needs. */
  async handOver(): Promise<RunInput> {
    do {
      await this.makeChanges();
      await condition(() => allHandlersFinished() || this.changes.length > 0);
    } while (this.changes.length > 0);
    return { ...this.input, paused: this.paused, swap: this.swap, finished: this.finished };
  }

  /** Takes no more updates, and answers those that are open. */
  async end(): Promise<void> {
    this.isEnding = true;
    await this.handOver();
  }

  private async change(change: Change): Promise<string> {
    const id = currentUpdateInfo()?.id ?? uuid4();
    const apply = (): Promise<string> => activity(`Apply a change: ${change.kind}`).applyChange(this.runId, id, change);
    if (change.kind === 'review') {
      const description = await apply();
      this.reviews++;
      return description;
    }
    return new Promise((resolve, reject) => {
      this.changes.push(() => apply().then(resolve, reject));
      this.interrupt();
    });
  }

  private async makeChanges(): Promise<void> {
    for (let next = this.changes.shift(); next; next = this.changes.shift()) {
      await next();
      // A change may have undone a finished stage; Postgres knows which.
      this.finished = {};
    }
  }

  private async holdWhileAsked(): Promise<void> {
    for (let recorded = false; this.paused || recorded || this.changes.length > 0; ) {
      if (this.paused !== recorded) {
        recorded = this.paused;
        if (recorded) this.display.show({ phase: 'paused' });
        await activity(`Record the ${recorded ? 'pause' : 'resume'}`).recordPause(this.runId, uuid4(), recorded);
      } else if (this.changes.length > 0) await this.makeChanges();
      else await condition(() => !this.paused || this.changes.length > 0);
    }
  }
}
