import { Context } from '@temporalio/activity';
import type { WorkflowHandle } from '@temporalio/client';
import { arrayFromPayloads, defaultPayloadConverter, type Payload } from '@temporalio/common';
import type { Change } from '../core/run/changes.js';
import type { RunStatus } from '../core/run/run.js';
import { SIGNALS } from '../core/run/temporal-names.js';
import type { Database } from '../db/database.js';
import { findRun } from '../db/runs.js';
import type { Swap } from './round/index.js';

/** What a run's workflow was told, which Postgres may not know yet. */
interface Messages {
  paused: boolean;
  swap: Swap | null;
  /** Accepted, and not yet answered. */
  changes: { id: string; change: Change }[];
  isCancelled: boolean;
}

/** What a run takes on from the workflow that an upgrade has ended. A night that has not begun has no status. */
export type Inheritance = Omit<Messages, 'isCancelled'> & { status?: RunStatus };

type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;
type Input = { payloads?: Payload[] | null } | null | undefined;

const argumentsOf = (input: Input): unknown[] => arrayFromPayloads(defaultPayloadConverter, input?.payloads);

export function inputOf<T extends object>({ events }: History): T | undefined {
  return argumentsOf(events?.[0].workflowExecutionStartedEventAttributes?.input)[0] as T | undefined;
}

/** The swap among the arguments of an activity, or in the input of a child. */
function swapIn(input: Input): Swap | undefined {
  const values = argumentsOf(input) as ({ swap?: object } | null)[];
  return values
    .map((value) => value?.swap ?? value)
    .find((value): value is Swap => value instanceof Object && 'id' in value && 'model' in value);
}

/** It reads only the events of Temporal's own making, so it needs none of the code that wrote the history. */
export function messagesIn(history: History, executionId: string, earlier?: Messages): Messages {
  const { paused = false, swap = null } = inputOf<Partial<Messages>>(history) ?? {};
  const told: Messages = { paused, swap, changes: [], isCancelled: false, ...earlier };
  let isSwapHandedOn = true;
  for (const event of history.events ?? []) {
    const { signalName, input } = event.workflowExecutionSignaledEventAttributes ?? {};
    if (signalName === SIGNALS.pause || signalName === SIGNALS.resume) told.paused = signalName === SIGNALS.pause;
    if (signalName === SIGNALS.swapModel) {
      told.swap = { id: `${executionId}/${event.eventId}`, model: argumentsOf(input)[0] };
      isSwapHandedOn = false;
    }
    // A round that has begun with the swap knows it by the id that the workflow gave it, and will not use it twice.
    const work =
      event.activityTaskScheduledEventAttributes ?? event.startChildWorkflowExecutionInitiatedEventAttributes;
    const handedOn = swapIn(work?.input);
    if (handedOn && !isSwapHandedOn) [told.swap, isSwapHandedOn] = [handedOn, true];

    const update = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest;
    if (update)
      told.changes.push({ id: update.meta?.updateId ?? '', change: argumentsOf(update.input?.args)[0] as Change });
    const answered = event.workflowExecutionUpdateCompletedEventAttributes?.meta?.updateId;
    if (answered) told.changes = told.changes.filter(({ id }) => id !== answered);
    if (event.workflowExecutionCancelRequestedEventAttributes) told.isCancelled = true;
  }
  return told;
}

/** The replaced execution is closed by now, so its history has every signal that it will ever get. */
export async function takeOver(db: Database, runId: string, replaced: string): Promise<Inheritance> {
  const { workflow } = Context.current().client;
  const messagesTo = async (executionId: string): Promise<Messages> => {
    const history = await workflow.getHandle(runId, executionId).fetchHistory();
    const before = inputOf<{ replaces?: string }>(history)?.replaces;
    return messagesIn(history, executionId, before ? await messagesTo(before) : undefined);
  };
  const { isCancelled, ...told } = await messagesTo(replaced);
  if (isCancelled) await workflow.getHandle(runId).cancel();
  return { ...told, status: (await findRun(db, runId))?.status };
}
