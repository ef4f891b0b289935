// What the tasks that judge a sample by its parts have in common.
import type { Part } from '../core/samples/parts.js';
import { failuresAmong, passCount } from '../core/samples/parts.js';
import { sigmoid } from '../core/statistics/algebra.js';
import { clamp, ranked, sum, tally } from '../core/util/arrays.js';
import { shortList } from '../core/util/format.js';
import type { Judgement } from './task.js';

/** A sample with nothing to lose would otherwise set the scale of all margins. */
const MAX_MARGIN = 4;
const MARGIN_STEPS = 64;
/** In log-odds: a part this near its threshold could as well have fallen on the other side. */
const SOFTNESS = 0.5;
const CLASSES_NAMED = 3;

export const logit = (share: number): number => Math.log(clamp(share, 1e-6, 1 - 1e-6) / clamp(1 - share, 1e-6, 1));

/** A smooth stand-in for whether a score is below its threshold. Both are from 0 to 1. */
export function softlyBelow(score: number, threshold: number): number {
  return sigmoid((logit(threshold) - logit(score)) / SOFTNESS);
}

/**
 * A flip rate of one sample, smoothed for the search. `losses` has one value from 0 to 1 for each part that can be lost,
 * and `alarms` one for each thing that could be a new false alarm.
 */
export function gradeOfParts(losses: number[], alarms: number[]): Pick<Judgement, 'margin' | 'error'> {
  const error = (sum(losses) + sum(alarms)) / Math.max(1, losses.length + sum(alarms));
  return { margin: Math.round(clamp(-logit(error), -MAX_MARGIN, MAX_MARGIN) * MARGIN_STEPS) / MARGIN_STEPS + 0, error };
}

/** As in "2 × person, dog". */
export function listClasses(labels: (number | undefined)[], classNames: string[]): string {
  const counts = ranked([...tally(labels)], ([, times]) => times);
  const names = counts.map(([label, times]) => `${times > 1 ? `${times} × ` : ''}${classNames[label ?? -1] ?? label}`);
  return shortList(names, CLASSES_NAMED);
}

/** The captions of a sample before and after a change. */
export function describeParts(clean: Part[], changed: Part[], classNames: string[]): [string, string] {
  const [found, all] = passCount(clean, ({ isFalseAlarm }) => !isFalseAlarm);
  const failures = failuresAmong(clean, changed);
  const list = (heading: string, areAlarms: boolean): string[] => {
    const labels = failures.filter(({ isFalseAlarm = false }) => isFalseAlarm === areAlarms).map(({ label }) => label);
    return labels.length > 0 ? [`${heading} ${listClasses(labels, classNames)}`] : [];
  };
  return [
    all === 0 ? 'nothing to find' : `${found} of ${all} found`,
    [...list('lost', false), ...list('false alarm:', true)].join('; ') || 'nothing lost',
  ];
}
