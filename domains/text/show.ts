import { z } from 'zod';
import { type Shown, showTexts } from '../../core/samples/shown.js';
import type { RecordFormat } from '../domain.js';
import { problemWith } from './read/index.js';
import type { Texts } from './view.js';

const recordSchema = z.object({ text: z.string(), text_pair: z.string().nullish() });

export async function showChange(clean: Texts, changed: Texts): Promise<[Shown, Shown]> {
  const names = clean.length > 1 ? ['first', 'second'] : [];
  return showTexts(clean.map((before, field) => ({ name: names[field], before, after: changed[field] })));
}

export const textFormat: RecordFormat<Texts, unknown> = {
  kind: 'records',
  toRecord: ([text, second]) => ({ columns: { text, ...(second !== undefined && { text_pair: second }) } }),
  fromRecord({ columns }) {
    const { data } = recordSchema.safeParse(columns);
    if (!data) return { unreadable: 'its text is missing' };
    const sample = typeof data.text_pair === 'string' ? [data.text, data.text_pair] : [data.text];
    const unreadable = problemWith(sample);
    return unreadable ? { unreadable } : { sample };
  },
};
