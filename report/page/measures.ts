import type { ReportContent } from '../content.js';
import { measureTable } from '../tables.js';
import { card, type Section, table } from './parts.js';

export function measureSection({ result }: ReportContent): Section | null {
  const measures = measureTable(result);
  if (measures.rows.length === 0) return null;
  const note =
    'Means with 95% intervals. Where a change is invalid or a sample is not selected, the clean sample counts.';
  return {
    id: 'measures',
    title: 'Further figures',
    lead: 'Each model on clean samples, and under the changes that were found against it.',
    body: card('Clean and changed', 'held-out', note, table(measures)),
  };
}
