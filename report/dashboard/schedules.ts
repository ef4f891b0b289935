import type { ScheduleState } from '../../core/run/state.js';
import { type Html, html } from '../html.js';
import { card, table } from '../page/parts.js';
import { formatTime } from '../tables.js';
import { dashboardPage, pathOf, postButton, runTag, stateTag } from './layout.js';
import { runLink } from './runs.js';

function scheduleSection({ name, cron, timezone, state, nextRun, champion, history, nights }: ScheduleState): Html {
  const [action, label] = state === 'paused' ? ['resume', 'Resume'] : ['pause', 'Pause'];
  const versions = history
    .toReversed()
    .map(({ version, promotedAt, runId, reason }) => [
      version === champion.version ? `${version}, in force` : version,
      formatTime(promotedAt),
      runLink(runId),
      reason,
    ]);
  const outcomes = nights.map(({ runId, status, awaitsReview, promoted, reason }) => [
    runLink(runId),
    runTag({ status, awaitsReview }),
    promoted === null ? '' : promoted ? 'yes' : 'no',
    reason,
  ]);
  return html`<section><h2>${name} ${stateTag(state)}</h2>
<p class="small"><code>${cron}</code> in ${timezone}${nextRun && ` · next at ${formatTime(nextRun)}`}</p>
<div class="actions">${postButton(pathOf('schedules', name, action), label)}</div>
${card(
  `Champion: version ${champion.version}`,
  null,
  champion.file,
  versions.length > 0 && table({ head: ['Version', 'Since', 'Night', 'Why'], rows: versions }),
)}
${card(
  'Nights',
  null,
  nights.length > 0 ? 'The latest first.' : 'None has run yet.',
  nights.length > 0 && table({ head: ['Night', 'Status', 'Promoted', 'Why'], rows: outcomes }),
)}</section>`;
}

export function schedulesPage(schedules: ScheduleState[]): string {
  return dashboardPage({ title: 'Schedules', isLive: true }, [
    html`<h1>Schedules</h1>`,
    schedules.map(scheduleSection),
    schedules.length === 0 &&
      html`<div class="card">There are no schedules. <code>aeb schedule create</code> hardens a model each night.</div>`,
  ]);
}
