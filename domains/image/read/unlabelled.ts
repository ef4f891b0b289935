// Data is read without labels only where nothing suggests that it has some.

import { checkCount, LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import { surveyLabels } from '../../../files/labels.js';
import { quoteSome } from '../../../files/wording.js';
import type { SourceOptions } from './source.js';

export const OR_UNLABELLED = 'To test without labels, set data.labelled: false.';

interface Absence {
  /** Opens the message, as in "X has no label column". */
  problem: string;
  /** The columns, arrays or files that could be the labels. */
  candidates: string[];
  fix: string;
}

/** Throws unless data in which no labels were found can be taken as unlabelled. */
export function checkUnlabelled({ problem, candidates, fix }: Absence, options: SourceOptions): void {
  const { labelled, labelColumn, labelsFile } = options;
  if (labelled === false || !(labelled || labelColumn || labelsFile || candidates.length > 0)) return;
  const others = candidates.length > 0 ? `, but there is ${quoteSome(candidates)}` : '';
  throw new UserError(`${problem}${others}. ${fix}. ${OR_UNLABELLED}`);
}

/** Counts the records, and lists their labels if they are to have some. */
export async function survey(
  where: string,
  records: AsyncIterable<{ label: string }>,
  isLabelled: boolean,
): Promise<{ count: number; labels: string[] }> {
  if (isLabelled) return surveyLabels(where, records);
  let count = 0;
  for await (const _ of records) checkCount(where, ++count, LIMITS.samples, 'samples');
  if (count === 0) throw new UserError(`${where} has no samples. Give data with at least one.`);
  return { count, labels: [] };
}
