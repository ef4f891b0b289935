// The task's own metrics, such as mAP, as tables and sentences.
import type { ChangedMetrics, ModelResult, RunResult } from '../core/result/schema.js';
import { count, percent } from '../core/util/format.js';
import { TASKS } from '../tasks/index.js';
import type { Metrics } from '../tasks/task.js';
import { listedChallenges, modelName, type Table, withoutEmptyColumns } from './tables.js';

const METRICS_IN_A_SENTENCE = 2;

export interface ShownMetric {
  title: string;
  of(metrics: Metrics): string;
}

const withFourDigits = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 4 });

/** An abbreviation keeps its capitals. */
const inLowerCase = (title: string): string => title.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());

/** Those that any of `all` has, in the task's order. */
export function shownMetrics(task: string, all: Metrics[]): ShownMetric[] {
  const names = Object.entries(TASKS.find(({ name }) => name === task)?.metricNames ?? {});
  return names
    .filter(([key]) => all.some((metrics) => key in metrics))
    .map(([key, [title, unit]]) => ({
      title,
      of: (metrics) => (key in metrics ? (unit === 'share' ? percent : withFourDigits)(metrics[key]) : 'n/a'),
    }));
}

/** As in "mAP50 50.1% and mAP 34.1%". Empty in a task without metrics of its own. */
export function leadingMetrics(task: string, metrics: Metrics): string {
  return shownMetrics(task, [metrics])
    .slice(0, METRICS_IN_A_SENTENCE)
    .map(({ title, of }) => `${inLowerCase(title)} ${of(metrics)}`)
    .join(' and ');
}

/** As in "It takes mAP50 from 50.1% to 31.0%." */
export function metricsSentence(task: string, metrics: ChangedMetrics | null | undefined): string[] {
  if (!metrics) return [];
  const moves = shownMetrics(task, [metrics.clean])
    .slice(0, METRICS_IN_A_SENTENCE)
    .map(({ title, of }) => `${inLowerCase(title)} from ${of(metrics.clean)} to ${of(metrics.changed)}`);
  const shifts = shownMetrics(task, [metrics.changed])
    .filter(({ of }) => of(metrics.clean) === 'n/a')
    .map(({ title, of }) => `${title} ${of(metrics.changed)}`);
  return [
    ...(moves.length > 0 ? [`It takes ${moves.join(' and ')}, on ${count(metrics.samples)} samples.`] : []),
    ...(shifts.length > 0 ? [`Against the clean predictions: ${shifts.join(', ')}.`] : []),
  ];
}

/** Each model on all the clean samples, and before and after its worst case and the first `most` challenges. */
export function metricTable(result: RunResult, most = Infinity): Table {
  const { models, unlabelled, data } = result;
  const { real, synthetic } = listedChallenges(result);
  const lines = models.flatMap((model, place) => {
    const line = (samples: string, size: number, metrics: Metrics, clean?: Metrics) => ({
      model,
      samples,
      size,
      metrics,
      clean,
    });
    const under = (name: string, metrics: ChangedMetrics | null | undefined) =>
      metrics ? [line(name, metrics.samples, metrics.changed, metrics.clean)] : [];
    const challenges = model.group === 'original' ? [...real, ...synthetic].slice(0, most) : [];
    return [
      ...(unlabelled ? [] : [line('all, clean', data?.samples ?? 0, model.metrics)]),
      ...under('worst case', model.worstCase?.metrics),
      ...challenges.flatMap(({ number, metrics }) => under(`challenge ${number}`, metrics?.[place])),
    ];
  });
  const shown = shownMetrics(
    result.task,
    lines.map(({ metrics }) => metrics),
  );
  return {
    head: [...(models.length > 1 ? ['Model'] : []), 'Samples', 'Count', ...shown.map(({ title }) => title)],
    rows: (shown.length > 0 ? lines : []).map(({ model, samples, size, metrics, clean }) => [
      ...(models.length > 1 ? [modelName(model)] : []),
      samples,
      count(size),
      ...shown.map(({ of }) =>
        clean && of(clean) !== 'n/a' ? `${of(clean).replace('%', '')} → ${of(metrics)}` : of(metrics),
      ),
    ]),
  };
}

/** The commonest classes first. */
export function classTable({ task }: RunResult, { byClass = [] }: ModelResult): Table {
  const shown = shownMetrics(
    task,
    byClass.map(({ metrics }) => metrics),
  );
  return withoutEmptyColumns({
    head: ['Class', 'Count', ...shown.map(({ title }) => title)],
    rows: byClass
      .toSorted((a, b) => b.count - a.count)
      .map(({ name, count: times, metrics }) => [name, count(times), ...shown.map(({ of }) => of(metrics))]),
  });
}
