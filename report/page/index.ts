import type { CommonResult } from '../../core/result/common.js';
import type { RunResult } from '../../core/result/schema.js';
import type { ReportContent } from '../content.js';
import { type Content, type Html, html, page, policyFor } from '../html.js';
import { caveatOf, formatTime } from '../tables.js';
import { challengeSection, confusionSection, measureSection, syntheticSection } from './challenges.js';
import { diagnosisSection } from './diagnosis.js';
import { fairnessSection } from './fairness.js';
import { firstScreen } from './first-screen.js';
import { evaluationSection, hardeningSection } from './hardening.js';
import { metricSection } from './metrics.js';
import { type Section, warnings } from './parts.js';
import { perSampleSection } from './per-sample.js';
import { costSection, repeatSection } from './provenance.js';
import { searchSection } from './search.js';
import { checkSection, conditionSection, curveSection, familySection, sliceSection } from './sign-off.js';
import { STYLE } from './style.js';

export const REPORT_POLICY = policyFor(STYLE);

const SECTIONS = [
  checkSection,
  diagnosisSection,
  familySection,
  curveSection,
  sliceSection,
  metricSection,
  fairnessSection,
  perSampleSection,
  challengeSection,
  syntheticSection,
  measureSection,
  confusionSection,
  searchSection,
  hardeningSection,
  evaluationSection,
  conditionSection,
  costSection,
];

type Concluded = CommonResult & Partial<Pick<RunResult, 'promotion'>>;

export function findingsCard({ verdict, promotion }: Concluded, lead: string[] = []): Html | false {
  const decision =
    promotion &&
    `${promotion.promoted ? 'Promoted' : 'Not promoted'}; the champion is version ${promotion.version}. ${promotion.reason}`;
  const sentences = [...lead, ...verdict.summary, ...(decision ? [decision] : [])].map((each) => html`<p>${each}</p>`);
  return sentences.length > 0 && html`<div class="card verdict">${sentences}</div>`;
}

export function reportPage(content: ReportContent): string {
  const sections = SECTIONS.flatMap((section) => section(content) ?? []);
  return framedPage('Robustness', content.result, sections, firstScreen(content));
}

/** The report of any kind of run: one file that needs no network and no script. */
export function framedPage(kind: string, result: Concluded, own: Section[], top: Content = false): string {
  const sections = [...own, repeatSection(result)];
  const caveat = caveatOf(result);
  const head = html`<meta http-equiv="Content-Security-Policy" content="${REPORT_POLICY}">`;
  return page(
    { title: `${result.name}: ${kind.toLowerCase()} report`, style: STYLE, head },
    html`<header class="title"><h1>${result.name}</h1><div class="eyebrow">${kind} report</div></header>
<main>${caveat && html`<p class="notice">${caveat}</p>`}${top}${warnings(result.notes)}${findingsCard(result)}
<nav class="contents">${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}</nav>
${sections.map(({ id, title, lead, body }) => html`<section id="${id}"><h2>${title}</h2><p class="lead">${lead}</p>${body}</section>`)}
</main><footer class="small">Made by aeb from the run ${result.runId}, started ${formatTime(result.startedAt)}.</footer>`,
  );
}
