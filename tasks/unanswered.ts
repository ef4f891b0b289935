import type { Note } from '../core/run/run.js';
import type { Target } from '../core/samples/target.js';
import { count, shortList } from '../core/util/format.js';

const UNANSWERED_LISTED = 10;
export const NAN_ADVICE =
  'The usual causes are a blank picture, and an empty cell, which "missingAs" on the model fills.';

/** The warning about clean samples for which a model gives NaN. `names` are all the samples'. */
export function unansweredNotes(target: Target, names: string[], isUnanswered: (sample: number) => boolean): Note[] {
  const unanswered = names.filter((_, sample) => isUnanswered(sample));
  if (unanswered.length === 0) return [];
  const text =
    `${target.name} gives NaN for ${count(unanswered.length)} of the ${count(names.length)} clean samples: ` +
    `${shortList(unanswered, UNANSWERED_LISTED)}. ` +
    `${target.unlabelled ? 'With no prediction to change, they are left out of flip rates.' : 'They count as wrong.'} ` +
    NAN_ADVICE;
  return [{ level: 'warning', text }];
}
