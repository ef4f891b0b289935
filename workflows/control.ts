import {
  CancellationScope,
  condition,
  defineSignal,
  isCancellation,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { Swap } from '../activities/race.js';
import { SIGNALS } from '../core/temporal-names.js';
import { activity } from './activities.js';

export const pauseSignal = defineSignal(SIGNALS.pause);
export const resumeSignal = defineSignal(SIGNALS.resume);
export const swapModelSignal = defineSignal<[model: unknown]>(SIGNALS.swapModel);

/** All that a run carries across continue-as-new. Its results are in Postgres. */
export interface RunInput {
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

/** A run's answer to signals, and its memory of the stages that it has finished. */
export class RunControl {
  readonly runId = workflowInfo().workflowId;
  swap: Swap | null;
  private paused: boolean;
  private readonly finished: Record<string, unknown>;
  private interrupt = (): void => {};

  constructor(private readonly input: RunInput) {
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
  }

  get carried(): RunInput {
    return { ...this.input, paused: this.paused, swap: this.swap, finished: this.finished };
  }

  /** Runs `work` to its end. A pause cancels it and a resume starts it over, which repeats nothing that is stored. */
  async pausable(work: () => Promise<void>): Promise<void> {
    for (;;) {
      while (this.paused) {
        await activity('Record the pause').recordStatus(this.runId, 'paused');
        await condition(() => !this.paused);
        await activity('Record the resume').recordStatus(this.runId, 'running');
      }
      const scope = new CancellationScope();
      let interrupted = false;
      this.interrupt = () => {
        interrupted = true;
        scope.cancel();
      };
      try {
        return await scope.run(work);
      } catch (error) {
        if (!interrupted || !isCancellation(error) || CancellationScope.current().consideredCancelled) throw error;
      } finally {
        this.interrupt = () => {};
      }
    }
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
}
