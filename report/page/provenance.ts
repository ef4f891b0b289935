import { stringify } from 'yaml';
import type { CommonResult } from '../../core/result/common.js';
import type { RunResult } from '../../core/result/schema.js';
import { count, duration } from '../../core/util/format.js';
import type { ReportContent } from '../content.js';
import { type Html, html } from '../html.js';
import { costTable, formatTime, modelName, provenanceOf } from '../tables.js';
import { card, facts, type Section, table } from './parts.js';

export function costSection({ result }: ReportContent): Section | null {
  const { cost, models, startedAt, endedAt, queries } = result;
  if (models.length === 0) return null;
  const rate = cost.searchSeconds > 0 ? `, at ${count(queries / cost.searchSeconds)} queries a second` : '';
  const rows = [
    ['Search', `${duration(cost.searchSeconds)}${rate}`],
    ...models.flatMap((model) =>
      model.training
        ? [
            [
              `Training: ${modelName(model).toLowerCase()}`,
              `${duration(model.training.seconds)}, ${count(model.training.steps)} steps`,
            ],
          ]
        : [],
    ),
    ...(endedAt ? [['From start to end', duration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000)]] : []),
  ];
  return {
    id: 'cost',
    title: 'Cost',
    lead: 'A query is one sample run through one model.',
    body: html`<div class="pair"><div class="card">${table(costTable(result))}</div>
<div class="card">${table({ head: ['Work', 'Time'], rows })}</div></div>`,
  };
}

export function changesCard({ changes }: CommonResult): Html | false {
  const rows = changes.map(({ at, description }) => [formatTime(at), description]);
  return (
    rows.length > 0 &&
    card('Changes during the run', null, 'Pauses, updates and reviews.', table({ head: ['When', 'What'], rows }))
  );
}

function list(lines: string[]): Html {
  return html`<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul>`;
}

export function notesCard({ notes }: CommonResult): Html | false {
  const infos = notes.filter(({ level }) => level === 'info').map(({ text }) => text);
  return infos.length > 0 && card('Notes', null, 'What the run found out on its way.', list(infos));
}

export function repeatSection(result: CommonResult & Partial<Pick<RunResult, 'data'>>): Section {
  const { data, reviews, config } = result;
  const items = provenanceOf(result).map(([name, value]): [string, Html] => [name, html`<code>${value}</code>`]);
  if (data) {
    const { samples, search, heldOut, train, unreadable } = data;
    const split = html`${count(samples)} test (${count(search)} search, ${count(heldOut)} held-out), ${count(train)} train, ${count(unreadable)} unreadable`;
    items.splice(1, 0, ['Samples', split]);
  }
  const rejected = reviews.filter(({ decision }) => decision === 'reject').map(({ description }) => description);
  return {
    id: 'repeat',
    title: 'To repeat it',
    lead: 'With the same files, config and versions, on the same kind of processor, a run that is left alone has the same digest.',
    body: [
      html`<div class="card">${facts(items)}</div>`,
      rejected.length > 0 && card('Rejected in review', null, 'These are not part of the collection.', list(rejected)),
      changesCard(result),
      notesCard(result),
      html`<details class="card long"><summary>The config, with its defaults filled in, for “aeb start-run”</summary><pre>${stringify(config)}</pre></details>`,
    ],
  };
}
