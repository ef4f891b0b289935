import { chunks, groupBy } from '../../core/util/arrays.js';
import { count, percent, percentWithInterval } from '../../core/util/format.js';
import { type Content, type Html, html } from '../../report/html.js';
import { framedPage } from '../../report/page/index.js';
import { card, rateBar, type Section, table } from '../../report/page/parts.js';
import type { AgentResult, Axis, CapabilityMap, Cell, Findings, TypicalFailure } from '../result.js';
import { outcomeLines } from './limits.js';
import { ownTables } from './own-tasks.js';
import {
  challengerTable,
  familyTable,
  improvementTable,
  mapCheckTable,
  neighbourTable,
  standingTable,
  type TitledTable,
  usageTable,
  variantTable,
} from './tables.js';

const VARIANTS_SHOWN = 40;

function tableCard(
  { title, note, head, rows }: TitledTable,
  tag: 'held-out' | 'search split' | null = 'held-out',
): Content {
  return rows.length > 0 && card(title, tag, note, table({ head, rows }));
}

function scoreCard(findings: Findings): Html {
  const { title, note, head, rows } = standingTable(findings);
  const barred = rows.map(([name, ...cells]) => {
    const standing = findings.standings.find(({ model }) => model === name);
    const bars = [standing?.score, standing?.evolvedScore].map((score) => score && rateBar(score, 'blue'));
    return [name, ...cells.map((cell, i) => html`<span class="nowrap">${bars[i]}${cell}</span>`)];
  });
  return card(title, 'held-out', note, table({ head, rows: barred }));
}

function measureDetails({ families, standings }: Findings): Content {
  const figure = (value: number): string => String(Number(value.toPrecision(3)));
  return families.map(({ name, summary }, family) => {
    const own = standings.map(({ families }) => families[family]);
    const names = [...new Set(own.flatMap(({ measures }) => measures.map((each) => each.name)))];
    const rows = own.map(({ solved, measures }, place) => [
      standings[place].model,
      percentWithInterval(solved),
      ...names.map((wanted) => {
        const found = measures.find((each) => each.name === wanted);
        return found ? `${figure(found.value)} (${figure(found.low)} to ${figure(found.high)})` : 'n/a';
      }),
    ]);
    return html`<details class="card long"><summary>${name}: ${summary}</summary>${table({ head: ['Agent', 'Solved', ...names], rows })}</details>`;
  });
}

const labelOf = ({ from, to }: Axis['bins'][number]): string => (from === to ? String(from) : `${from}–${to}`);

function mapCell({ success, region }: Cell): Html {
  const mark = { above: '▲ ', below: '▼ ', unsure: '' }[region];
  const whole = (share: number): number => Math.round(100 * share);
  return success
    ? html`<td class="${region}">${mark}${whole(success.value)}%<small>${whole(success.low)}–${whole(success.high)}</small></td>`
    : html`<td class="empty"></td>`;
}

function mapCard({ family, axes, targets }: CapabilityMap, { standings }: Findings): Html {
  const [across, down] = [axes[axes.length - 1], axes.length > 1 ? axes[0] : undefined];
  const grids = targets.map(({ cells, above, below }, target) => {
    const rows = chunks(cells, across.bins.length).map(
      (row, place) => html`<tr><th scope="row">${down && labelOf(down.bins[place])}</th>${row.map(mapCell)}</tr>`,
    );
    const checks = [
      above && `▲ ${above.count} of ${above.total}`,
      below && `▼ ${below.count} of ${below.total}`,
    ].filter(Boolean);
    return html`<div><b>${standings[target].model}</b><div class="scroll"><table class="matrix map">
<thead><tr><th></th>${across.bins.map((bin) => html`<th scope="col">${labelOf(bin)}</th>`)}</tr></thead><tbody>${rows}</tbody></table></div>
<p class="small">${checks.length > 0 ? `Fresh tasks solved: ${checks.join(', ')}` : 'No region was checked.'}</p></div>`;
  });
  const note = `${down ? `Down: ${down.gene}. ` : ''}Across: ${across.gene}. Averaged over any other genes.`;
  return card(family, 'held-out', note, html`<div class="maps">${grids}</div>`);
}

function failureCard(model: string, failures: TypicalFailure[]): Html {
  const each = failures.map(({ variant, reason, alike, of, transcript }) => {
    const exchanges = transcript.map(
      ({ seat, prompt, reply }) =>
        html`<p class="small">${seat}</p><pre class="fields">${prompt}</pre><pre class="fields reply">${reply}</pre>`,
    );
    return html`<details class="failure"><summary><b>${variant}.</b> ${reason} (${alike} of ${of} failures are of this sort)</summary>${exchanges}</details>`;
  });
  return card(model, 'held-out', 'Long episodes are shown by their first and last calls.', each);
}

function archiveCard({ tasks: { archive, objective }, challenges }: AgentResult): Content {
  const lineageOf = (id: string | undefined): string[] =>
    id ? [...lineageOf(archive.find((each) => each.id === id)?.parents[0]), id] : [];
  const rows = archive.slice(0, VARIANTS_SHOWN).map(({ id, family, parameters, tasks, merit, challenge }) => [
    lineageOf(id).join(' → '),
    family,
    Object.entries(parameters)
      .map((entry) => entry.join(' '))
      .join(', '),
    count(tasks),
    merit.toFixed(2),
    challenge ? String(1 + challenges.findIndex((each) => each.id === challenge)) : '',
  ]);
  const head = [
    'Lineage',
    'Family',
    'Parameters',
    'Tasks',
    objective === 'separation' ? 'Separation' : 'Reward',
    'Challenge',
  ];
  return (
    rows.length > 0 &&
    html`<details class="card long"><summary>The best ${rows.length} of the archive's ${count(archive.length)} variants, on the search split</summary>${table({ head, rows })}</details>`
  );
}

function failureSection({ failures }: Findings, lead: string): Section | false {
  const body = [...groupBy(failures, ({ model }) => model)].map(([model, own]) => failureCard(model, own));
  return failures.length > 0 && { id: 'failures', title: 'Typical failures', lead, body };
}

function ownSections(result: AgentResult): Section[] {
  const tables = ownTables(result).map(
    ({ title, note, head, rows }, place): Section => ({
      id: `figures-${place + 1}`,
      title,
      lead: note,
      body: html`<div class="card">${table({ head, rows })}</div>`,
    }),
  );
  const failures = failureSection(
    result.tasks,
    'The commonest sort under each challenge, and with no change. Open one for its transcript.',
  );
  return failures ? tables.toSpliced(-1, 0, failures) : tables;
}

function sectionsOf(result: AgentResult): Section[] {
  const { tasks: findings } = result;
  if (result.models.length === 0) return [];
  if (findings.isOwn) return ownSections(result);
  const { objective, maps, improvement, threshold } = findings;
  const sections: (Section | false)[] = [
    {
      id: 'agents',
      title: 'The agents',
      lead: 'All agents met the same generated tasks, and a program checked each answer.',
      body: [
        scoreCard(findings),
        tableCard(neighbourTable(findings)),
        tableCard(familyTable(findings)),
        measureDetails(findings),
      ],
    },
    result.history.length > 0 && {
      id: 'challenges',
      title: 'The evolved benchmark',
      lead: `Variants were selected for ${objective === 'separation' ? 'telling neighbouring agents apart beyond sampling noise' : 'being solved about half the time, without repeating each other'}.`,
      body: [
        tableCard(variantTable(result)),
        tableCard(challengerTable(findings), 'search split'),
        archiveCard(result),
      ],
    },
    maps.length > 0 && {
      id: 'maps',
      title: 'Where they succeed',
      lead: `Success rates with 95% intervals, fitted to the random tasks. ▲ marks a cell whose whole interval is above ${percent(threshold)}, and ▼ one that is below. The fit is smooth, so it blurs a sharp edge; the fresh tasks check each region.`,
      body: [tableCard(mapCheckTable(findings)), maps.map((map) => mapCard(map, findings))],
    },
    failureSection(findings, "Each agent's commonest sort of failure in each family. Open one for its transcript."),
    improvement !== null && {
      id: 'rounds',
      title: 'Between rounds',
      lead: 'After each search the first agent adapts to the challenges. The search split decides whether a change is kept.',
      body: tableCard(improvementTable(findings)),
    },
    {
      id: 'cost',
      title: 'Cost',
      lead: 'An episode is one task for one agent.',
      body: tableCard(usageTable(findings), null),
    },
  ];
  return sections.filter((section) => section !== false);
}

export function agentPage(result: AgentResult): string {
  const outcome = outcomeLines(result).map((line) => html`<div class="card verdict"><p><b>${line}</b></p></div>`);
  return framedPage('Benchmark', result, sectionsOf(result), outcome);
}
