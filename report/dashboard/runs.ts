import type { CommonResult } from '../../core/result/common.js';
import { isOpen } from '../../core/run/run.js';
import type { RunState, RunSummary } from '../../core/run/state.js';
import { count, duration, percent } from '../../core/util/format.js';
import { type Html, html } from '../html.js';
import { findingsCard } from '../page/index.js';
import { table, tiles, warnings } from '../page/parts.js';
import { changesCard, notesCard } from '../page/provenance.js';
import { progressCard } from '../page/search.js';
import type { CommonRecord } from '../run-facts.js';
import { formatTime } from '../tables.js';
import { dashboardPage, pathOf, postButton, runTag } from './layout.js';

/** What a run of any kind has found. `outcome` says whether its limits are met. */
interface Findings {
  record: CommonRecord;
  result: CommonResult;
  outcome: string[];
}

export const RUNS_LISTED = 200;

export function runLink(runId: string): Html {
  return html`<a href="${pathOf('runs', runId)}">${runId}</a>`;
}

export function runsPage(runs: RunSummary[], temporalLink: (runId: string) => string | null): string {
  const rows = runs.map(({ runId, name, status, awaitsReview, startedAt, endedAt }) => {
    const temporal = temporalLink(runId);
    return [
      runLink(runId),
      runTag({ status, awaitsReview }),
      name,
      formatTime(startedAt),
      endedAt && duration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000),
      html`<a class="nowrap" href="${pathOf('runs', runId, 'report')}">Report</a>`,
      temporal && html`<a class="nowrap" href="${temporal}">Temporal ↗</a>`,
    ];
  });
  const list =
    runs.length === 0
      ? html`There are no runs yet. <code>aeb start-run</code> starts one.`
      : table({ head: ['Run', 'Status', 'Name', 'Started', 'Took', '', ''], rows });
  return dashboardPage({ title: 'Runs', isLive: true }, [
    html`<h1>Runs</h1><div class="card">${list}</div>`,
    runs.length === RUNS_LISTED &&
      html`<p class="small">These are the latest ${RUNS_LISTED}. <code>aeb list --limit N</code> lists more.</p>`,
  ]);
}

function activityCard({ status, progress, waitingFor, awaitsReview, quietSeconds }: RunState): Html {
  const { phase, detail, fraction = 0, secondsLeft, queriesPerSecond } = progress;
  const pace = [
    queriesPerSecond !== undefined && `${count(queriesPerSecond)} queries a second`,
    secondsLeft !== undefined &&
      (awaitsReview ? `it goes on by itself in ${duration(secondsLeft)}` : `about ${duration(secondsLeft)} left`),
    quietSeconds !== null && `nothing finished for ${duration(quietSeconds)}`,
  ];
  return html`<div class="card"><h3>${status === 'paused' ? 'Paused at' : 'Now'}: ${phase}</h3>
<p class="small">${[detail, ...(status === 'paused' ? [] : pace)].filter(Boolean).join(' · ')}</p>
${phase !== 'review' && html`<progress value="${fraction}" aria-label="The present phase"></progress>`}
${waitingFor && !waitingFor.startsWith('your review') && html`<p class="notice">Waiting for ${waitingFor}</p>`}</div>`;
}

function reviewNotice({ runId, status }: RunState, { record, result }: Pick<Findings, 'record' | 'result'>): Html {
  const decided = new Set(result.reviews.map(({ challenge }) => challenge));
  const challenges = record.rounds.at(-1)?.search.confirmations ?? [];
  const open = challenges.filter(({ challenge }) => !decided.has(challenge.id)).length;
  const link = (label: string): Html => html`<a href="${pathOf('runs', runId, 'review')}">${label}</a>`;
  const next = record.run.request.config.harden ? 'and retrains on the accepted ones' : 'with the accepted ones';
  if (open > 0) {
    const lead = status === 'paused' ? 'This run is paused at its review.' : 'This run waits for you.';
    return html`<p class="notice">${lead} ${link('Accept or reject its challenges')}: ${open} of ${challenges.length} undecided.</p>`;
  }
  return html`<div class="notice">All its challenges are decided, and you can still ${link('change a decision')}. When you finish the review, the run goes on ${next}.
<div class="actions">${postButton(pathOf('runs', runId, 'review', 'finish'), status === 'paused' ? 'Finish the review and resume' : 'Finish the review')}</div></div>`;
}

export function runPage(
  state: RunState,
  { record, result, outcome }: Findings,
  hasSamples: boolean,
  temporalLink: string | null,
): string {
  const { runId, name, status, progress, generations, queries, error, notes, startedAt } = state;
  const path = (page: string): string => pathOf('runs', runId, page);
  const isLive = isOpen(status);
  const isAtReview = isLive && progress.phase === 'review';
  const hasChallenges = hasSamples && record.rounds.some(({ search }) => search.confirmations.length > 0);
  const round = record.rounds.length;
  const latest = record.rounds.at(-1)?.search.history.at(-1);
  return dashboardPage(
    { title: name, isLive },
    html`<h1>${name} ${runTag(state)}</h1><p class="small">${runId} · started ${formatTime(startedAt)}</p>
<div class="actions">
${isLive && (status === 'paused' ? postButton(path('resume'), 'Resume') : postButton(path('pause'), 'Pause'))}
<a class="button" href="${path('report')}">Report</a>
${hasChallenges && html`<a class="button" href="${path('review')}">Review</a>`}
${temporalLink && html`<a class="button" href="${temporalLink}">Temporal ↗</a>`}
</div>
${error && html`<p class="notice">${error.message}</p>`}
${isAtReview && reviewNotice(state, { record, result })}
${isLive ? activityCard(state) : findingsCard(result, outcome)}
${tiles([
  { label: 'Generations', value: count(generations), note: round > 1 ? `in ${round} searches` : 'done' },
  { label: 'Queries', value: count(queries), note: 'spent on the search' },
  { label: 'Leading flip rate', value: percent(latest?.bestFlipRate ?? null), note: 'on the search split' },
  { label: 'Niches', value: count(latest?.niches ?? 0), note: 'filled in the archive' },
])}
${warnings(notes)}<div class="pair">${latest && progressCard(record, round)}${notesCard(result)}</div>${changesCard(result)}`,
  );
}
