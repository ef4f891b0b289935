import { checkCount, LIMITS } from '../core/config/limits.js';
import { ranked, tally } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { compareText } from './walk.js';

export const LABEL_COLUMNS = ['label', 'labels', 'class', 'class_name', 'category', 'target', 'class_id', 'label_id'];

/** pandas, spreadsheets and `numpy.savetxt` may write the index 3 as `3.0`, `3,0` or `3.000e+00`. */
export function cleanLabel(cell: string): string {
  const label = cell.trim().normalize('NFC');
  const plain = label.normalize('NFKC');
  if (/^-?\d+$/.test(plain)) return plain;
  // `1,000` and `1.000` stay as they are: they may mean one or a thousand.
  const number = /^-?\d+([.,]0{1,2}|([.,]\d+)?e\+\d+)$/i.test(plain) ? Number(plain.replace(',', '.')) : undefined;
  return Number.isSafeInteger(number) ? String(number) : label;
}

/** Gives `Cat` and `cat` the commoner spelling. Single letters stay apart, as `a` and `A` may be two classes. */
export function withOneSpelling(labels: string[]): string[] {
  const keyOf = (label: string): string => (label.length > 1 ? label.normalize('NFKC').toLowerCase() : label);
  const uses = ranked([...tally(labels)], ([label, times]) => 2 * times + Number(label === keyOf(label)));
  const spellings = new Map(uses.reverse().map(([label]) => [keyOf(label), label]));
  return labels.map((label) => spellings.get(keyOf(label)) as string);
}

/** Checks the number of records and lists their distinct labels, in one pass that decodes nothing. One may stand for `count`. */
export async function surveyLabels(
  where: string,
  records: AsyncIterable<{ label: string; count?: number }>,
  isLabelled = true,
): Promise<string[]> {
  const labels = new Set<string>();
  let count = 0;
  for await (const { label, count: alike = 1 } of records) {
    count += alike;
    if (isLabelled && label) labels.add(label);
    checkCount(where, count, LIMITS.samples, 'samples');
    checkCount(where, labels.size, LIMITS.labels, 'different labels', 'Check that they are the classes.');
  }
  if (count === 0) {
    throw new UserError(`${where} has no samples. Give data with at least one${isLabelled ? ' labelled sample' : ''}.`);
  }
  if (labels.size > 0 || !isLabelled) return [...labels].sort(compareText);
  throw new UserError(
    `No sample in ${where} has a label. Use a labelled split of the data, or set data.labelled: false.`,
  );
}
