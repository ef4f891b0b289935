import type { Part } from '../../core/samples/parts.js';
import type { CleanResults } from '../../core/samples/target.js';
import { mean } from '../../core/statistics/index.js';
import { groupBy } from '../../core/util/arrays.js';
import { predictionName } from '../scores.js';
import type { Metrics, Task } from '../task.js';
import { averagePrecisions, byClass, type Picture } from './average-precision.js';
import { judge } from './judge.js';
import type { DetectionSettings } from './settings.js';
import type { Detections, Objects } from './truth.js';

type Results = Pick<CleanResults<Objects, Detections>, 'labels' | 'predictions'>;

export const METRIC_NAMES: Task['metricNames'] = {
  map50: ['mAP50', 'share'],
  map: ['mAP', 'share'],
  mapSmall: ['mAP, small', 'share'],
  mapMedium: ['mAP, medium', 'share'],
  mapLarge: ['mAP, large', 'share'],
  recall: ['Recall', 'share'],
  precision: ['Precision', 'share'],
};

const picturesOf = ({ labels, predictions }: Results): Picture[] =>
  predictions.map(({ detections, objects }, i) => ({
    size: labels[i].size,
    objects: objects ?? labels[i].objects,
    detections,
  }));

function partsOf(pictures: Picture[], settings: DetectionSettings): Part[] {
  return pictures.flatMap(
    ({ size, objects, detections }) => judge({ size, detections }, { size, objects }, settings).parts ?? [],
  );
}

/** Those that are not defined, such as the mAP of a size that no object has, are left out. */
function metricsOf(classes: Picture[][], parts: Part[]): Metrics {
  const precisions = (size?: Part['size']): number[][] =>
    classes.map((pictures) => averagePrecisions(pictures, size)).filter((each) => each !== null);
  const all = precisions();
  const [found, alarms, missed] = [
    parts.filter(({ passed }) => passed),
    parts.filter(({ isFalseAlarm }) => isFalseAlarm),
    parts.filter(({ passed, isFalseAlarm }) => passed === false && !isFalseAlarm),
  ].map(({ length }) => length);
  const entries = Object.entries({
    map50: mean(all.map((each) => each[0])),
    map75: mean(all.map((each) => each[5])),
    map: mean(all.flat()),
    mapSmall: mean(precisions('small').flat()),
    mapMedium: mean(precisions('medium').flat()),
    mapLarge: mean(precisions('large').flat()),
    recall: found / (found + missed),
    precision: found / (found + alarms),
  });
  return Object.fromEntries(entries.filter((entry): entry is [string, number] => Number.isFinite(entry[1])));
}

export function metrics(results: Results, settings: DetectionSettings): Metrics {
  const pictures = picturesOf(results);
  return metricsOf([...byClass(pictures).values()], partsOf(pictures, settings));
}

export function classMetrics(
  results: CleanResults<Objects, Detections>,
  settings: DetectionSettings,
): ReturnType<NonNullable<Task['byClass']>> {
  const pictures = picturesOf(results);
  const parts = groupBy(partsOf(pictures, settings), ({ label }) => label);
  return [...byClass(pictures)]
    .sort(([a], [b]) => a - b)
    .map(([label, own]) => ({
      name: predictionName(results.target.classNames, label),
      count: own.flatMap(({ objects }) => objects).filter(({ leftOut }) => !leftOut).length,
      metrics: metricsOf([own], parts.get(label) ?? []),
    }))
    .filter(({ count }) => count > 0);
}
