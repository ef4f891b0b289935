import type { ChangedMetrics } from '../core/result/schema.js';
import type { Outcomes } from '../core/samples/outcomes.js';
import type { Baseline } from '../core/samples/target.js';
import { range } from '../core/util/arrays.js';
import { taskOf } from './index.js';

/** Null for a task with one class a sample, whose figures have its accuracy already. */
export function changedMetrics({ samples, predictions }: Outcomes, baseline: Baseline): ChangedMetrics | null {
  const { target } = baseline;
  const task = taskOf(target);
  const valid = range(samples.length).filter((place) => predictions[place] !== null);
  if (task.classes || valid.length === 0) return null;
  const picked = <T>(all: T[]): T[] => valid.map((place) => all[samples[place]]);
  const clean = { target, labels: picked(baseline.labels), predictions: picked(baseline.predictions) };
  return {
    samples: valid.length,
    clean: task.metrics(clean),
    changed: task.metrics({ ...clean, predictions: valid.map((place) => predictions[place]) }, clean.predictions),
  };
}
