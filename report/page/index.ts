import { count, percent } from '../../core/format.js';
import type { RunResult } from '../../core/result.js';
import type { ReportContent } from '../content.js';
import { type Html, html, page, policyFor } from '../html.js';
import { caveatOf, moment } from '../tables.js';
import { taskSections } from '../tasks/page.js';
import { challengeSection, confusionSection } from './challenges.js';
import { fairnessSection } from './fairness.js';
import { evaluationSection, raceSection } from './hardening.js';
import { measureSection } from './measures.js';
import { tiles, warnings } from './parts.js';
import { perSampleSection } from './per-sample.js';
import { costSection, repeatSection } from './provenance.js';
import { searchSection } from './search.js';
import { STYLE } from './style.js';

export const REPORT_POLICY = policyFor(STYLE);

const SECTIONS = [
  perSampleSection,
  challengeSection,
  measureSection,
  fairnessSection,
  confusionSection,
  searchSection,
  raceSection,
  evaluationSection,
  costSection,
  repeatSection,
];

export function verdictCard({ verdict, promotion }: RunResult): Html | false {
  const decision =
    promotion &&
    `${promotion.promoted ? 'Promoted' : 'Not promoted'}; the champion is version ${promotion.version}. ${promotion.reason}`;
  const sentences = [...verdict, ...(decision ? [decision] : [])].map((sentence) => html`<p>${sentence}</p>`);
  return sentences.length > 0 && html`<div class="card verdict">${sentences}</div>`;
}

function headline({ models, challenges, queries, generations }: RunResult): Html | false {
  const [original] = models;
  if (!original) return false;
  const whose = models.filter(({ group }) => group === 'original').length > 1 ? `${original.name}, ` : '';
  const changed = challenges[0]?.targets[0].accuracyUnderChange;
  const hardened = models.find(({ group }) => group === 'hardened')?.freshFlipRate ?? null;
  const families = new Set(challenges.map(({ family }) => family)).size;
  const items = [
    {
      label: 'Clean accuracy',
      value: percent(original.cleanAccuracy),
      note: `${whose}${count(original.clean?.total ?? 0)} samples`,
    },
    changed && {
      label: 'Under challenge 1',
      value: percent(changed.value),
      note: `${whose}accuracy, ${count(changed.total)} held-out`,
    },
    {
      label: 'Challenges',
      value: count(challenges.length),
      note: `in ${families} ${families === 1 ? 'family' : 'families'}`,
    },
    hardened === null
      ? {
          label: 'Search queries',
          value: count(queries),
          note: `in ${count(generations)} ${generations === 1 ? 'generation' : 'generations'}`,
        }
      : {
          label: 'Fresh flip rate, hardened',
          value: percent(hardened),
          note: `${percent(original.freshFlipRate)} before`,
        },
  ];
  return tiles(items.flatMap((item) => item || []));
}

/** One file that needs no network and no script. */
export function reportPage(content: ReportContent): string {
  const { result } = content;
  const sections = result.tasks
    ? [...taskSections(result, result.tasks), repeatSection(content)]
    : SECTIONS.flatMap((section) => section(content) ?? []);
  const kind = result.tasks ? 'Benchmark' : 'Robustness';
  const caveat = caveatOf(result);
  const head = html`<meta http-equiv="Content-Security-Policy" content="${REPORT_POLICY}">`;
  return page(
    { title: `${result.name}: ${kind.toLowerCase()} report`, style: STYLE, head },
    html`<header><div class="eyebrow">${kind} report</div><h1>${result.name}</h1>
<nav class="contents">${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}</nav></header>
<main>${caveat && html`<p class="notice">${caveat}</p>`}${verdictCard(result)}${!result.tasks && headline(result)}${warnings(result.notes)}
${sections.map(({ id, title, lead, body }) => html`<section id="${id}"><h2>${title}</h2><p class="lead">${lead}</p>${body}</section>`)}
</main><footer class="small">Made by aeb from the run ${result.runId}, started ${moment(result.startedAt)}.</footer>`,
  );
}
