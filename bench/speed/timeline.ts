// Where a run's time went, by Temporal's own clock.
import type { RunHandle } from '../../client/index.js';

export interface Timeline {
  seconds: number;
  prepareSeconds: number;
  /** From the order for the first generation to the order for the finalists. */
  searchSeconds: number;
  /** While no activity and no child workflow was running. */
  gapSeconds: number;
  events: number;
  children: number;
}

export async function timelineOf({ backend, id }: RunHandle): Promise<Timeline> {
  const { temporal } = await backend.services();
  const workflow = temporal.workflow.getHandle(id);
  await workflow.result();
  const events = (await workflow.fetchHistory()).events ?? [];
  const times = events.map(({ eventTime }) => Number(eventTime?.seconds) + Number(eventTime?.nanos ?? 0) / 1e9);
  const orderOf = (activity: string): number =>
    times[events.findIndex((event) => event.activityTaskScheduledEventAttributes?.activityType?.name === activity)];
  // An activity's start is written to the history only at its end, with its true time.
  const spans = events.flatMap((event, i) => {
    const ended = event.activityTaskCompletedEventAttributes ?? event.childWorkflowExecutionCompletedEventAttributes;
    return ended ? [[times[Number(ended.startedEventId) - 1], times[i]]] : [];
  });
  const end = times[times.length - 1];
  let [gapSeconds, busyUntil] = [0, times[0]];
  for (const [from, to] of [...spans.sort(([a], [b]) => a - b), [end, end]]) {
    gapSeconds += Math.max(0, from - busyUntil);
    busyUntil = Math.max(busyUntil, to);
  }
  return {
    seconds: end - times[0],
    prepareSeconds: orderOf('beginRound') - times[0],
    searchSeconds: orderOf('chooseFinalists') - orderOf('evolve'),
    gapSeconds,
    events: events.length,
    children: events.filter((event) => event.childWorkflowExecutionCompletedEventAttributes).length,
  };
}
