import type { CleanResults } from '../../core/samples/target.js';
import { mean } from '../../core/statistics/index.js';
import { sum, tally } from '../../core/util/arrays.js';
import { predictionName } from '../scores.js';
import type { Metrics, Task } from '../task.js';
import { iouOf, occurring, pooled, type Scored, totalsOf } from './confusion.js';
import { classesOf, type Regions } from './truth.js';

export const METRIC_NAMES: Task['metricNames'] = {
  miou: ['mIoU', 'share'],
  iou: ['IoU', 'share'],
  pixelAccuracy: ['Pixel accuracy', 'share'],
};

/** From one confusion matrix over all the pictures. The mean is over the classes in their masks. */
export function metrics({ predictions }: { predictions: Scored[] }): Metrics {
  const totals = totalsOf(pooled(predictions));
  const miou = mean(occurring(totals.inTruth).map((label) => iouOf(totals, label)));
  return miou === null ? {} : { miou, pixelAccuracy: sum([...totals.right]) / totals.all };
}

export function classMetrics(clean: CleanResults<Regions, Scored>): ReturnType<NonNullable<Task['byClass']>> {
  const totals = totalsOf(pooled(clean.predictions));
  const regions = tally(clean.labels.flatMap(classesOf));
  return occurring(totals.inTruth).map((label) => ({
    name: predictionName(clean.target.classNames, label),
    count: regions.get(label) ?? 0,
    metrics: { iou: iouOf(totals, label), pixelAccuracy: totals.right[label] / totals.inTruth[label] },
  }));
}
