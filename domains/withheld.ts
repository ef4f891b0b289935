import { hashOf } from '../core/util/hash.js';
import { type LabelMapping, WITHHELD } from '../tasks/labels.js';
import type { Reader, SourceRecord } from './domain.js';

/** Only the model tells whether -1 is a class. Where it is not, this reader reads such a record as one without a label. */
export function skippingWithheld(reader: Reader, { hasWithheld }: Pick<LabelMapping, 'hasWithheld'>): Reader {
  if (!hasWithheld) return reader;
  const load: SourceRecord<unknown>['load'] = async () => ({ unreadable: 'it has no label' });
  return {
    ...reader,
    fingerprint: async (...order) => hashOf([await reader.fingerprint(...order), WITHHELD]),
    async open(...order) {
      const source = await reader.open(...order);
      return {
        ...source,
        async *records() {
          for await (const record of source.records())
            yield record.label === WITHHELD ? { ...record, file: undefined, load } : record;
        },
      };
    },
  };
}
