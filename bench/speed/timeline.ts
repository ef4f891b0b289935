// Where a run's time went, by Temporal's own clock.
import type { EvaluationActivities } from '../../activities/index.js';
import type { RunHandle } from '../../client/index.js';
import { type HistoryEvent, historiesOf } from '../../drill/histories.js';

export interface Timeline {
  seconds: number;
  prepareSeconds: number;
  /** From when the first generation was scheduled to when the choice of finalists was. */
  searchSeconds: number;
  /** While no activity was running. */
  gapSeconds: number;
  /** The events of the longest history among the run's workflows. */
  mostEvents: number;
  sharedGenerations: number;
}

const timeOf = ({ eventTime }: HistoryEvent): number =>
  Number(eventTime?.seconds) + Number(eventTime?.nanos ?? 0) / 1e9;

export async function timelineOf({ backend, id }: RunHandle): Promise<Timeline> {
  const { temporal } = await backend.services();
  await temporal.workflow.getHandle(id).result();
  const histories = await historiesOf(temporal, id);
  const events = histories.flat().sort((a, b) => timeOf(a) - timeOf(b));
  const times = events.map(timeOf);
  const scheduledAt = (activity: keyof EvaluationActivities): number =>
    times[events.findIndex((event) => event.activityTaskScheduledEventAttributes?.activityType?.name === activity)];
  // An activity's start is written to the history only at its end, with its true time.
  const spans = histories.flatMap((history) =>
    history.flatMap((event) => {
      const ended = event.activityTaskCompletedEventAttributes;
      return ended ? [[timeOf(history[Number(ended.startedEventId) - 1]), timeOf(event)]] : [];
    }),
  );
  const end = times[times.length - 1];
  let [gapSeconds, busyUntil] = [0, times[0]];
  for (const [from, to] of [...spans.sort(([a], [b]) => a - b), [end, end]]) {
    gapSeconds += Math.max(0, from - busyUntil);
    busyUntil = Math.max(busyUntil, to);
  }
  return {
    seconds: end - times[0],
    prepareSeconds: scheduledAt('beginRound') - times[0],
    searchSeconds: scheduledAt('chooseFinalists') - scheduledAt('evolve'),
    gapSeconds,
    mostEvents: Math.max(...histories.map(({ length }) => length)),
    sharedGenerations: events.filter(
      (event) => event.childWorkflowExecutionCompletedEventAttributes?.workflowType?.name === 'generation',
    ).length,
  };
}
