import type { Geometry } from '../core/samples/geometry.js';
import type { CleanResults, Target } from '../core/samples/target.js';
import { taskOf } from './index.js';
import type { Task } from './task.js';

export type Judged = Required<Pick<CleanResults, 'labels' | 'predictions' | 'passed'>> & Pick<CleanResults, 'parts'>;

/** Judges clean answers. Without `truths`, each prediction stands for its own. */
export function judgeAll(task: Task, answers: unknown[], truths?: unknown[]): Judged {
  const predictions = answers.map((answer, i) => task.predict(answer, truths?.[i]));
  const labels = predictions.map((prediction, i) => (truths ? truths[i] : task.asTruth(prediction)));
  const judgements = answers.map((answer, i) => task.judge(answer, labels[i]));
  return {
    labels,
    predictions,
    passed: judgements.map(({ passed }) => passed),
    ...(task.parts && { parts: judgements.map(({ parts = [] }) => parts) }),
  };
}

/** The judgements of several calls, end to end. */
export function joinJudged<T extends Partial<Judged>>(
  all: T[],
): Pick<CleanResults, 'predictions' | 'passed' | 'parts'> {
  return {
    predictions: all.flatMap(({ predictions = [] }) => predictions),
    // A baseline is known by its hash, so one that was stored without judgements has to come out the same.
    passed: all.every(({ passed }) => passed) ? all.flatMap(({ passed = [] }) => passed) : undefined,
    ...(all.some(({ parts }) => parts) && { parts: all.flatMap(({ parts = [] }) => parts) }),
  };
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

export function movedTruth(task: Task, truth: unknown, geometry: Geometry | undefined): unknown {
  return geometry && task.move ? task.move(truth, geometry) : truth;
}

/** What a change of this sample is judged against. */
export function truthAfter(
  task: Task,
  { labels, predictions }: Pick<CleanResults, 'labels' | 'predictions'>,
  sample: number,
  geometry?: Geometry,
): unknown {
  return movedTruth(task, task.parts?.expect(labels[sample], predictions[sample]) ?? labels[sample], geometry);
}
