import type { DataConfig } from '../../../core/config/schema.js';
import { UserError } from '../../../core/util/errors.js';
import { LABEL_COLUMNS } from '../../../files/labels.js';
import { type Column, groupColumn, hasColumn } from '../../../files/tables/columns.js';
import type { TruthOptions } from '../../../files/tables/truth-columns.js';
import type { TruthKind } from '../../../files/tables/truths.js';
import type { DataOptions } from '../options.js';

export type ReadOptions = DataOptions &
  Pick<DataConfig, 'encoding' | 'labelled' | 'cluster'> &
  TruthOptions & { truths?: TruthKind };

const PAIRS = [
  ['sentence1', 'sentence2'],
  ['premise', 'hypothesis'],
  ['#1 String', '#2 String'],
  ['question1', 'question2'],
  ['text1', 'text2'],
  ['text_a', 'text_b'],
  ['sentence_a', 'sentence_b'],
  ['text', 'text_pair'],
  ['question', 'sentence'],
  ['question', 'passage'],
];
const SINGLES = ['text', 'sentence', 'review', 'content', 'comment', 'tweet', 'utterance', 'message', 'question'];
const LABELS = [...LABEL_COLUMNS, 'gold_label', 'sentiment', 'intent', 'is_duplicate', 'Quality'];

const textColumn = (names: string[]): Column => ({ names, setting: 'data.textColumns' });

export function labelColumn({ labelColumn }: DataOptions): Column {
  return { names: labelColumn ? [labelColumn] : LABELS, setting: 'data.labelColumn' };
}

/** A column that marks the header's line. */
export function textMark(options: DataOptions): Column {
  return textColumn(
    options.textColumns ? [options.textColumns].flat() : [...SINGLES, ...PAIRS.map(([first]) => first)],
  );
}

/** The columns to read, besides the label, from a file with these `names`: the groups, and one text or two. */
export function chooseColumns(where: string, names: string[], options: DataOptions): Column[] {
  const has = (name: string): boolean => hasColumn(names, textColumn([name]));
  const given = options.textColumns ? [options.textColumns].flat() : PAIRS.find((pair) => pair.every(has));
  if (given && new Set(given).size < given.length) {
    throw new UserError(`data.textColumns names one column of ${where} twice. Name it once, or name two.`);
  }
  const texts = given?.map((name) => textColumn([name])) ?? [textColumn(SINGLES)];
  return [...options.groups.map(groupColumn), ...texts];
}
