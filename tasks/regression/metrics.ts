import type { CleanResults } from '../../core/samples/target.js';
import { mean } from '../../core/statistics/index.js';
import type { Metrics, Task } from '../task.js';
import { answered, NO_NUMBER, type Predicted, spreadOf } from './values.js';

export const METRIC_NAMES: Task['metricNames'] = {
  rmse: ['RMSE', 'number'],
  bias: ['bias', 'number'],
  mae: ['MAE', 'number'],
  r2: ['R²', 'number'],
  meanShift: ['mean shift', 'number'],
  worstShift: ['worst shift', 'number'],
  unanswered: ['NaN', 'share'],
};

/** `r2` is left out where the labels do not vary. */
export function errorMetrics(labels: number[], predictions: Predicted[]): Metrics {
  const [truths, answers] = answered(labels, predictions);
  if (truths.length === 0) return {};
  const errors = answers.map((answer, i) => answer - truths[i]);
  const [rmse, spread] = [Math.sqrt(mean(errors.map((error) => error ** 2)) ?? 0), spreadOf(truths)];
  return {
    rmse,
    mae: mean(errors.map(Math.abs)) ?? 0,
    ...(spread > 0 && { r2: 1 - (rmse / spread) ** 2 }),
    bias: mean(errors) ?? 0,
  };
}

function shiftMetrics(clean: Predicted[], changed: Predicted[]): Metrics {
  const [before, after] = answered(clean, changed);
  const shifts = after.map((value, i) => Math.abs(value - before[i]));
  if (shifts.length === 0) return {};
  return { meanShift: mean(shifts) ?? 0, worstShift: shifts.reduce((most, shift) => Math.max(most, shift)) };
}

export function metrics(
  { target, labels, predictions }: CleanResults<number, Predicted>,
  clean?: Predicted[],
): Metrics {
  const unanswered = mean(predictions.map((prediction) => Number(prediction === NO_NUMBER)));
  return {
    ...(!target.unlabelled && errorMetrics(labels, predictions)),
    ...(clean && shiftMetrics(clean, predictions)),
    ...(unanswered && { unanswered }),
  };
}
