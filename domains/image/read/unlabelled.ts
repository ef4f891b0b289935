// Data is read without labels only where nothing suggests that it has some.

import { UserError } from '../../../core/util/errors.js';
import { quoteSome } from '../../../files/wording.js';
import type { SourceOptions } from './source.js';

export const OR_UNLABELLED = 'To test without labels, set data.labelled: false.';

/**
 * Throws unless data in which no labels were found can be taken as unlabelled. `problem` opens the message, and the
 * `candidates` are the columns, arrays or files that could be the labels.
 */
export function checkUnlabelled(problem: string, candidates: string[], fix: string, options: SourceOptions): void {
  const { labelled, labelColumn, labelsFile } = options;
  if (labelled === false || !(labelled || labelColumn || labelsFile || candidates.length > 0)) return;
  const others = candidates.length > 0 ? `, but there is ${quoteSome(candidates)}` : '';
  throw new UserError(`${problem}${others}. ${fix}. ${OR_UNLABELLED}`);
}
