// Pictures whose truths are numbers or sets of labels.
import { listReader, numberReader, type Truth, type TruthKind } from '../../../files/tables/truths.js';
import type { StoredRecord, StoredSource } from './source.js';
import { UnreadableSample } from './unreadable.js';

export function withTruth(record: Omit<StoredRecord, 'label'>, truth: Truth): StoredRecord {
  if (typeof truth === 'string') return { ...record, label: truth };
  const decode = (): never => {
    throw new UnreadableSample(truth.unreadable);
  };
  return { ...record, label: '', decode };
}

/** For a format that gives each picture one text, such as its folder's name: reads those as the task's truths. */
export function asTruths(kind: TruthKind, path: string, source: StoredSource): StoredSource {
  if (source.hasTruths || source.labels.length === 0) return source;
  const cells = new Set(source.labels);
  const { labels, read } = (kind === 'regression' ? numberReader : listReader)(path, 'label', cells);
  async function* records(): AsyncGenerator<StoredRecord> {
    for await (const record of source.records()) yield record.label ? withTruth(record, read([record.label])) : record;
  }
  return { ...source, labels, records };
}
