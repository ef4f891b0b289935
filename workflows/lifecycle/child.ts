import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  CancellationScope,
  type ChildWorkflowHandle,
  continueAsNew,
  defineSignal,
  getExternalWorkflowHandle,
  sleep,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { type ShownProgress, showDetails } from './display.js';
import { type Stage, Stages } from './stages.js';

export interface ChildInput {
  runId: string;
  /** What it had finished before a pause or a change stopped it. */
  finished?: Stage[];
}

export interface ChildReport {
  progress?: ShownProgress;
  /** The id of the swap that a round has begun with. */
  usedSwap?: string;
  /** From a child that is stopped before its end. */
  stopped?: { name: string; finished: Stage[] };
}

/** From a workflow at any depth to its run. */
export const reportSignal = defineSignal<[ChildReport]>('childReport');
/** From the run to its round, after each decision of a review. */
export const reviewedSignal = defineSignal('reviewed');

type Child<I, R> = (input: I) => Promise<R>;
type Handle = ChildWorkflowHandle<Child<ChildInput, unknown>>;

/** Runs `workflow` under the id `RUN/name`. A cancel returns only when the child's work has stopped. */
export async function runChild<I extends ChildInput, R>(
  workflow: Child<I, R>,
  { name, summary }: { name: string; summary: string },
  input: I,
  onStart?: (handle: Handle) => void,
): Promise<R> {
  const caller = CancellationScope.current();
  if (caller.consideredCancelled) await caller.cancelRequested;
  // A cancel that overtook the start would find no child to stop, so it is passed on after the start.
  return CancellationScope.nonCancellable(() =>
    CancellationScope.cancellable(async () => {
      const own = CancellationScope.current();
      const options = { workflowId: `${input.runId}/${name}`, staticSummary: summary };
      const start = (): Promise<Handle> =>
        startChild(workflow as Child<ChildInput, unknown>, { ...options, args: [input] }).catch((error: unknown) => {
          if (!(error instanceof WorkflowExecutionAlreadyStartedError) || caller.consideredCancelled) throw error;
          // The children of a terminated run end a moment after it, which a retry or an upgrade may not wait for.
          return sleep('1 second').then(start);
        });
      const handle = await start();
      onStart?.(handle);
      caller.cancelRequested.catch(() => own.cancel());
      return handle.result() as Promise<R>;
    }),
  );
}

/** A child workflow's line to its run. */
export class RunLink {
  private readonly name: string;
  private readonly stages: Stages;
  private reports = Promise.resolve();

  constructor(private readonly input: ChildInput) {
    this.name = workflowInfo().workflowId.slice(input.runId.length + 1);
    this.stages = new Stages(input.finished);
  }

  /** Runs a child's outline. The run has every report by the time that the child closes. */
  static async during<R>(input: ChildInput, outline: (run: RunLink) => Promise<R>): Promise<R> {
    const link = new RunLink(input);
    try {
      return await outline(link);
    } catch (error) {
      const { finished } = link.stages;
      if (finished.length > 0) link.report({ stopped: { name: link.name, finished } });
      throw error;
    } finally {
      await link.reports;
    }
  }

  /** Runs `work` unless it was finished before a pause. Only a child of the run itself is reminded of its stages. */
  stage<T>(name: string, work: () => Promise<T>, isFinal?: (result: T) => boolean): Promise<T> {
    return this.stages.once(`${this.name}/${name}`, work, isFinal);
  }

  show(progress: ShownProgress): void {
    showDetails(progress);
    this.report({ progress });
  }

  /** Reports go one after the other, beside the work. */
  report(report: ChildReport): void {
    const send = (): Promise<void> => getExternalWorkflowHandle(this.input.runId).signal(reportSignal, report);
    // It fails only if the run is gone, which ends this workflow too.
    this.reports = this.reports.then(() => CancellationScope.nonCancellable(send)).catch(() => {});
  }

  /** Continues as new with `next` if the history is long. Call it only where no work is in flight. */
  async boundHistory(next: ChildInput): Promise<void> {
    if (!workflowInfo().continueAsNewSuggested) return;
    await this.reports;
    // A cancel does not carry over into a new history.
    if (!CancellationScope.current().consideredCancelled) await continueAsNew(next);
  }
}
