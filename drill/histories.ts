import type { Client, WorkflowHandle } from '@temporalio/client';

export type HistoryEvent = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>[number];

/** The histories of a workflow and of its children at any depth, each with those that it continued from. */
export async function historiesOf(temporal: Client, id: string, executionId?: string): Promise<HistoryEvent[][]> {
  const events = (await temporal.workflow.getHandle(id, executionId).fetchHistory()).events ?? [];
  const histories = [events];
  const earlier = events[0].workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
  if (earlier) histories.push(...(await historiesOf(temporal, id, earlier)));
  const children = events.flatMap(
    (event) => event.childWorkflowExecutionStartedEventAttributes?.workflowExecution?.workflowId ?? [],
  );
  for (const child of new Set(children)) histories.push(...(await historiesOf(temporal, child)));
  return histories;
}
