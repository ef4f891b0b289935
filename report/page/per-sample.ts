import { count } from '../../core/util/format.js';
import type { ReportContent } from '../content.js';
import { html } from '../html.js';
import { perSampleTable } from '../per-sample.js';
import { wordsOf } from '../words.js';
import { card, exampleGrid, type Section, table } from './parts.js';

export function perSampleSection({ result, flips }: ReportContent): Section | null {
  const [first] = result.perSample;
  if (!first) return null;
  const figures = card(
    wordsOf(result).keptAtWorst,
    'held-out',
    'With 95% intervals. Queries per flip include those spent on samples that held; the median is over the samples that flipped.',
    table(perSampleTable(result)),
  );
  const examples =
    typeof flips === 'string'
      ? html`<p class="notice">${flips}</p>`
      : flips.length > 0 &&
        card(
          'Flips',
          'held-out',
          `A fair draw. "aeb flips ${result.runId} --out FOLDER" saves them all.`,
          html`${exampleGrid(flips)}<ol class="small">${flips.map(({ description }) => html`<li>${description}</li>`)}</ol>`,
        );
  return {
    id: 'per-sample',
    title: 'Sample by sample',
    lead: `Each sample got a search of its own, of at most ${count(first.queriesPerSample)} queries, for one valid change that flips it. A longer search may flip more.`,
    body: [figures, examples],
  };
}
