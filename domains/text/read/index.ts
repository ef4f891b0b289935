import { LIMITS } from '../../../core/config/limits.js';
import type { DataConfig } from '../../../core/config/schema.js';
import { UserError } from '../../../core/util/errors.js';
import { count } from '../../../core/util/format.js';
import { hashOf, sha256 } from '../../../core/util/hash.js';
import { fingerprintFiles } from '../../../files/fingerprint.js';
import { cleanLabel, surveyLabels } from '../../../files/labels.js';
import type { TruthKind } from '../../../files/tables/truths.js';
import { dataOptions as labelOptions } from '../../../tasks/multi-label/settings.js';
import type { Source, SourceRecord } from '../../domain.js';
import { dataOptions } from '../options.js';
import type { Texts } from '../view.js';
import type { ReadOptions } from './columns.js';
import { openRows, type Rows } from './rows.js';

/** SNLI marks a withheld label with a dash, and pandas a missing one with NaN. What -1 means depends on the model. */
const NO_LABEL = /^(-|nan)$/i;

export function problemWith(texts: Texts): string | undefined {
  if (texts.some((text) => !text)) return texts.length > 1 ? 'one of its texts is empty' : 'its text is empty';
  if (texts.some((text) => text.length > LIMITS.textLength)) {
    return `it is longer than the limit of ${count(LIMITS.textLength)} characters`;
  }
  return undefined;
}

function optionsOf(data: DataConfig, truths?: TruthKind): ReadOptions {
  const { encoding, labelled, cluster } = data;
  return {
    ...dataOptions.parse(data),
    encoding,
    labelled,
    cluster,
    ...(truths && { truths, ...labelOptions.parse(data) }),
  };
}

/** 1 for single sentences, and 2 for pairs. */
async function fieldsOf(rows: Rows, { groups }: DataConfig): Promise<number | undefined> {
  for await (const { cells } of rows.read()) return cells.length - 1 - groups.length;
  return undefined;
}

/** Reads a CSV, TSV, JSONL, JSON, Parquet or plain text file of sentences or pairs. */
export async function openTexts(path: string, data: DataConfig, truths?: TruthKind): Promise<Source<unknown>> {
  const options = optionsOf(data, truths);
  const testFields = async (): Promise<number | undefined> =>
    fieldsOf(await openRows(data.test[0], options, async () => false), data);
  const rows = await openRows(path, options, async () => (await testFields()) === 2);
  const [own, wanted] = [await fieldsOf(rows, data), await testFields()];
  if (own && wanted && own !== wanted) {
    const kinds = ['single sentences', 'pairs'];
    throw new UserError(
      `${path} holds ${kinds[own - 1]}, but ${data.test[0]} holds ${kinds[wanted - 1]}. ` +
        'Name the same columns for both in data.textColumns, or use another file.',
    );
  }

  async function* records(): AsyncGenerator<SourceRecord<unknown>> {
    let position = 0;
    for await (const { name, cells, unreadable: badLabel } of rows.read()) {
      const texts = cells.slice(1 + data.groups.length).map((text) => text.normalize('NFC'));
      // A row without a text must not add a class.
      const asClass = (): string => (texts.some(Boolean) && !NO_LABEL.test(cells[0]) ? cleanLabel(cells[0]) : '');
      const label = rows.truths ? cells[0] : asClass();
      const groups = Object.fromEntries(data.groups.map((group, i) => [group, cells[1 + i]]));
      const load: SourceRecord<unknown>['load'] = async () => {
        const unreadable =
          problemWith(texts) ?? badLabel ?? (label || !rows.isLabelled ? undefined : 'it has no label');
        const bytes = Buffer.from(JSON.stringify(texts));
        return unreadable ? { unreadable } : { bytes, contentHash: sha256(bytes) };
      };
      yield { position: position++, name, label, groups, load };
    }
  }
  if (!rows.isLabelled) return { labels: [], records };
  return { classNames: rows.classNames, labels: rows.truths?.labels ?? (await surveyLabels(path, records())), records };
}

export async function textFingerprint(path: string, data: DataConfig, truths?: TruthKind): Promise<string> {
  return hashOf(['text', await fingerprintFiles([path]), optionsOf(data, truths)]);
}

/** Texts that differ only in case, spacing and punctuation are copies. */
export function textSignature(texts: Texts): string {
  const folded = texts.map((text) => text.normalize('NFKC').toLowerCase());
  return folded.map((text, field) => text.replace(/[\p{P}\s]/gu, '') || texts[field]).join('\0');
}
