import { count } from '../../core/util/format.js';
import type { ReportContent } from '../content.js';
import { html } from '../html.js';
import { classTable, metricTable } from '../metrics.js';
import { verdictModel } from '../summary.js';
import { card, type Section, table } from './parts.js';

export function metricSection({ result }: ReportContent): Section | null {
  const metrics = metricTable(result);
  if (metrics.rows.length === 0) return null;
  const model = verdictModel(result);
  const classes = model && classTable(result, model);
  return {
    id: 'metrics',
    title: 'The usual metrics',
    lead: result.unlabelled
      ? 'The clean predictions stand for the truth.'
      : 'On all the clean samples, and before and after each change.',
    body: [
      card(
        'Clean and changed',
        null,
        'A change is measured on the held-out samples for which it is valid.',
        table(metrics),
      ),
      classes &&
        classes.rows.length > 0 &&
        html`<details><summary>By class, on all the clean samples (${count(classes.rows.length)})</summary><div class="card">${table(classes)}</div></details>`,
    ],
  };
}
