import type { Note } from '../../core/run/run.js';
import type { Shown } from '../../core/samples/shown.js';
import type { Estimate } from '../../core/statistics/index.js';
import { percent } from '../../core/util/format.js';
import type { Example } from '../content.js';
import { type Content, type Html, html } from '../html.js';
import type { Table } from '../tables.js';
import { HEAT_LEVELS } from './style.js';

export interface Section {
  id: string;
  title: string;
  lead: string;
  body: Content;
}

/** `split` names the samples that the figures come from. */
export function card(title: string, split: 'held-out' | 'search split' | null, note: string, body: Content): Html {
  return html`<div class="card"><h3>${title} ${split && html`<span class="tag">${split}</span>`}</h3>
<p class="small">${note}</p>${body}</div>`;
}

export function tiles(items: { label: string; value: string; note: string }[]): Html {
  const each = items.map(
    ({ label, value, note }) =>
      html`<div class="card"><p class="small">${label}</p><div class="big">${value}</div><p class="small">${note}</p></div>`,
  );
  return html`<div class="tiles">${each}</div>`;
}

export function warnings(notes: Note[]): Html[] {
  return notes.filter(({ level }) => level === 'warning').map(({ text }) => html`<p class="notice">${text}</p>`);
}

const SHORT_CELL = 24;
/** On a phone, each row of a wider table becomes a list of its cells. */
const PHONE_COLUMNS = 3;

export function table({ head, rows }: Table<Content>): Html {
  const kindOf = (cell: Content): string => {
    if (typeof cell !== 'string') return '';
    if (cell.endsWith(', better') || cell === 'pass') return 'good';
    if (cell.endsWith(', worse') || cell === 'fail') return 'flip';
    return cell.length > SHORT_CELL ? 'words' : 'figure';
  };
  const body = rows.map(
    (row) =>
      html`<tr>${row.map((cell, i) => html`<td class="${kindOf(cell)}" data-name="${head[i]}">${cell}</td>`)}</tr>`,
  );
  return html`<div class="scroll"><table class="${head.length > PHONE_COLUMNS && 'stacked'}"><thead><tr>${head.map((name) => html`<th>${name}</th>`)}</tr></thead>
<tbody>${body}</tbody></table></div>`;
}

interface Matrix {
  corner: string;
  columns: string[];
  rows: { name: string; values: (number | null | undefined)[] }[];
  /** One for each row, over all columns and not only those shown. */
  totals?: number[];
  /** The value that gets the deepest shade. */
  most: number;
  format(value: number): string;
}

export function matrix({ corner, columns, rows, totals, most, format }: Matrix): Html {
  const cell = (value: number | null | undefined): Html =>
    typeof value === 'number'
      ? html`<td class="heat-${Math.ceil((value / most) * HEAT_LEVELS)}">${format(value)}</td>`
      : html`<td class="empty"></td>`;
  return html`${columns.length > PHONE_COLUMNS && html`<p class="small sideways">Scroll sideways for all ${columns.length} columns →</p>`}<div class="scroll"><table class="matrix">
<thead><tr>${[corner, ...(totals ? ['Total'] : []), ...columns].map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
<tbody>${rows.map(({ name, values }, i) => html`<tr><th scope="row">${name}</th>${totals && html`<td><b>${format(totals[i])}</b></td>`}${values.map(cell)}</tr>`)}</tbody>
</table></div>`;
}

export function facts(items: [string, Content][]): Html {
  return html`<dl>${items.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;
}

/** A rate on a track from 0 to 100%, with its interval. The figure always stands beside it. */
export function rateBar({ value, low, high }: Estimate, colour: 'flip' | 'blue' = 'flip'): Html {
  return html`<svg class="bar" aria-hidden="true"><rect y="3" width="100%" height="8" rx="2" fill="var(--line)"/>
<rect y="3" width="${percent(value)}" height="8" rx="2" fill="var(--${colour})"/>
<line x1="${percent(low)}" x2="${percent(high)}" y1="7" y2="7" stroke="var(--ink)" stroke-width="2"/></svg>`;
}

const COARSE_WIDTH = 128;

export function shownSample(shown: Shown, description: string): Html {
  if ('picture' in shown) {
    // A PNG's width follows its signature and the header's length and name. Smoothing would hide a small one's pixels.
    const isCoarse = Buffer.from(shown.picture.base64.slice(0, 32), 'base64').readUInt32BE(16) < COARSE_WIDTH;
    return html`<img class="${isCoarse && 'coarse'}" src="data:${shown.picture.mediaType};base64,${shown.picture.base64}" alt="${description}">`;
  }
  const lines = shown.fields.map(({ name, spans }) => {
    const marked = spans.map(({ text, changed }) => (changed ? html`<mark>${text}</mark>` : text));
    return html`<p>${name && html`<span class="soft">${name}:</span> `}<bdi>${marked}</bdi></p>`;
  });
  return html`<div class="fields" role="group" aria-label="${description}">${lines}</div>`;
}

export function exampleGrid(examples: Example[]): Html {
  const figures = examples.map(
    ({ clean, changed, label, prediction, flipped, fidelity, target }) => html`<figure class="example">
${shownSample(clean, `Clean: ${label}`)}${shownSample(changed, `Changed, and taken for: ${prediction}`)}
<figcaption><span><b>${label}</b><small>clean${target && `, ${target}`}</small></span>
<span><b class="${flipped ? 'flip' : 'good'}">${flipped ? '✗' : '✓'} ${prediction}</b><small>fidelity ${fidelity.toFixed(2)}</small></span></figcaption>
</figure>`,
  );
  const isWritten = examples.some(({ clean }) => 'fields' in clean);
  const isDrawnOn = !isWritten && examples.some(({ hasParts }) => hasParts);
  return html`<div class="examples${isWritten && ' written'}${isDrawnOn && ' drawn'}">${figures}</div>`;
}
