import { hashOf } from '../core/util/hash.js';
import { type LabelMapping, WITHHELD } from '../tasks/labels.js';
import type { Domain, SourceRecord } from './domain.js';

/** Only the model tells whether -1 is a class. Where it is not, this domain reads such a record as one without a label. */
export function skippingWithheld(domain: Domain, { hasWithheld }: Pick<LabelMapping, 'hasWithheld'>): Domain {
  if (!hasWithheld) return domain;
  const load: SourceRecord<unknown>['load'] = async () => ({ unreadable: 'it has no label' });
  return {
    ...domain,
    fingerprint: async (...order) => hashOf([await domain.fingerprint(...order), WITHHELD]),
    async open(...order) {
      const source = await domain.open(...order);
      return {
        ...source,
        async *records() {
          for await (const record of source.records()) yield record.label === WITHHELD ? { ...record, load } : record;
        },
      };
    },
  };
}
