import type { Note } from '../../core/run/run.js';
import { accuracyOn, type Baseline, type CleanResults, cleanAccuracy } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import { domainNamed } from '../../domains/index.js';
import { taskOf } from '../../tasks/index.js';
import type { AccuracyCheck } from '../../tasks/task.js';

function checkMinAccuracy(
  clean: CleanResults,
  { minAccuracy = 0, isDraw, preprocessing, advice }: AccuracyCheck,
): void {
  const accuracy = cleanAccuracy(clean);
  if (!accuracy || isDraw || accuracy.value >= minAccuracy) return;
  throw new UserError(
    `The clean accuracy of ${clean.target.name} is below data.minAccuracy (${percent(minAccuracy)}): ` +
      `${percent(accuracy.value)} on ${count(accuracy.total)} samples. Preprocessing in force: ${preprocessing}. Check ${advice}.`,
  );
}

/** Stops a run whose model is too weak for its flips to mean anything. Returns any warning about the labels. */
export function checkAccuracy(
  clean: CleanResults,
  options: Pick<AccuracyCheck, 'minAccuracy' | 'isDraw'> = {},
): string | null {
  const { target } = clean;
  const domain = domainNamed(target.domain);
  const { checks, classes } = taskOf(target);
  const preprocessing = domain.preprocess.describe(target.view, target.encoding);
  const check = { ...options, preprocessing, advice: domain.preprocess.nearChanceAdvice };
  // A classifier's own check words this limit with what it knows of chance and of the labels' order.
  if (!classes || !checks?.accuracy) checkMinAccuracy(clean, check);
  return checks?.accuracy?.(clean, check) ?? null;
}

/** Stops a run whose clean pass leaves nothing to measure, and otherwise gives its notes. `names` are the samples'. */
export function checkCleanPass(baseline: Baseline, names: string[], minAccuracy?: number): Note[] {
  const { target } = baseline;
  const warning = checkAccuracy(baseline, { minAccuracy });
  for (const split of ['search', 'held-out'] as const) {
    if (accuracyOn(baseline, split) > 0) continue;
    const fault = target.unlabelled
      ? `answers no sample of the ${split} split`
      : `gets no sample of the ${split} split right`;
    throw new UserError(`${target.name} ${fault}, so nothing can flip. Pass more samples.`);
  }
  const notes = taskOf(target).checks?.notes?.(baseline, names) ?? [
    { level: 'info', text: `${target.name}: clean accuracy ${percentWithInterval(cleanAccuracy(baseline))}.` },
  ];
  return warning ? [{ level: 'warning', text: warning }, ...notes] : notes;
}
