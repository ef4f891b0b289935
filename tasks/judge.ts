import type { Geometry } from '../core/samples/geometry.js';
import type { CleanResults, Target } from '../core/samples/target.js';
import { taskOf } from './index.js';
import type { Task } from './task.js';

export type Judged = Required<Pick<CleanResults, 'labels' | 'predictions' | 'passed'>>;

/** Judges clean answers. Without `truths`, each prediction stands for its own. */
export function judgeAll(task: Task, answers: unknown[], truths?: unknown[]): Judged {
  const predictions = answers.map((answer) => task.predict(answer));
  const labels = predictions.map((prediction, i) => (truths ? truths[i] : task.asTruth(prediction)));
  return { labels, predictions, passed: answers.map((answer, i) => task.judge(answer, labels[i]).passed) };
}

/** As it is stored: rounded, so that no last bit decides which samples a recipe selects. */
export function roundedConfidence(task: Task, answer: unknown): number {
  return Number(task.confidence(answer).toFixed(3));
}

/** The truths of a clean pass: from the data's labels or, where it has none, from the predictions. */
export function cleanTruths(target: Target, labels: string[], predictions: unknown[]): unknown[] {
  const task = taskOf(target);
  return target.unlabelled ? predictions.map((prediction) => task.asTruth(prediction)) : task.truthsOf(labels, target);
}

/** The truth of a changed sample. */
export function movedTruth(task: Task, truth: unknown, geometry: Geometry | undefined): unknown {
  return geometry && task.move ? task.move(truth, geometry) : truth;
}
