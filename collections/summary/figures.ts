import { percent, percentWithInterval } from '../../core/util/format.js';
import { TASKS } from '../../tasks/index.js';
import type { ChallengeScores, ModelScores, Scope } from '../replay/result.js';

type Validity = Pick<ChallengeScores, 'validShare' | 'minFidelity' | 'counted'>;

export const UNLABELLED_NOTE = "The samples have no labels, so a flip is a change of a model's own clean prediction.";

/** What is compared with a baseline, on the clean samples and under a challenge. */
export function wordsFor({ clean }: Pick<ModelScores, 'clean'>): { clean: string; changed: string } {
  return clean
    ? { clean: 'Clean accuracy', changed: 'accuracy' }
    : { clean: 'Clean agreement', changed: 'predictions kept' };
}

/** What the rates count, where that is not the samples. */
export function partsNote({ collection }: Scope): string[] {
  const parts = TASKS.find(({ name }) => name === collection.task)?.parts?.name;
  return parts ? [`Rates count ${parts} and false alarms, and intervals take each sample as one cluster.`] : [];
}

/** Whether a gate or a hard rule has a say in the rate. */
export function showsValidShare({ validShare = 1, minFidelity }: Validity): boolean {
  return validShare < 1 || typeof minFidelity === 'number';
}

export function flipsWithValidShare(challenge: Validity & Pick<ChallengeScores, 'flips' | 'measured'>): string {
  const { flips, measured, validShare = 1 } = challenge;
  const rate = `${measured === false ? 'at least ' : ''}${percentWithInterval(flips)}`;
  return showsValidShare(challenge)
    ? `${rate} with ${percent(validShare)} of the ${challenge.counted ? 'tasks scored' : 'changes valid'}`
    : rate;
}

export function notMeasured({ validShare = 0, counted }: Validity): string {
  if (counted) return 'but that is not measured: an unscored task is not a pass';
  return `but that is not measured: ${percent(1 - validShare)} of the samples have no valid change, and a rejected sample is not a pass`;
}
