import { type Content, type Html, html, page, policyFor } from '../html.js';
import { STYLE } from '../page/style.js';

const DASHBOARD_STYLE = `${STYLE}
body { padding-top: 16px; }
.top { display: flex; gap: 22px; align-items: baseline; padding-bottom: 12px; margin-bottom: 22px; border-bottom: 1px solid var(--line); }
.top b { color: var(--flip); font-size: 18px; }
h1 { font-size: 26px; }
h1 .tag, h2 .tag { vertical-align: middle; letter-spacing: 0; }
.actions { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; margin: 14px 0; }
form { margin: 0; }
button, .button { font: inherit; font-size: 14px; font-weight: 500; color: var(--ink); background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 7px 14px; cursor: pointer; }
button:hover, .button:hover { border-color: var(--blue); text-decoration: none; }
kbd { font: 12px ui-monospace, Menlo, Consolas, monospace; color: var(--soft); border: 1px solid var(--line); border-radius: 4px; padding: 0 5px; margin-left: 4px; }
progress { width: 100%; accent-color: var(--blue); }
.running, .active { color: var(--blue); border-color: currentColor; }
.completed, .accept { color: var(--good); border-color: currentColor; }
.failed, .reject { color: var(--flip); border-color: currentColor; }
.paused, .waiting { background: var(--warn); color: var(--ink); }
.pager { display: flex; flex-wrap: wrap; gap: 6px; margin: 10px 0; }
.pager .button { padding: 3px 11px; }
[aria-current] { outline: 2px solid var(--ink); outline-offset: 1px; }
.decide { position: sticky; bottom: 0; background: var(--page); margin: 0; padding: 12px 0; }
.query { display: flex; flex-wrap: wrap; gap: 10px 14px; align-items: end; }
.query label { display: grid; grid-template-columns: minmax(0, 1fr); gap: 2px; flex: 1 1 130px; color: var(--soft); font-size: 13px; }
.query .about { flex-basis: 100%; }
input, select { font: inherit; font-size: 14px; color: var(--ink); background: var(--page); border: 1px solid var(--line); border-radius: 8px; padding: 7px 10px; }
.standings td.words { overflow-wrap: anywhere; }
.interval { width: 240px; }
@media screen and (max-width: 700px) { .standings td:has(.interval) { display: none; } }
`;

export const DASHBOARD_POLICY = `${policyFor(DASHBOARD_STYLE)}; script-src 'self'; connect-src 'self'; form-action 'self'`;
export const SCRIPT_PATH = '/dashboard.js';
export const LEADERBOARD_PATH = '/leaderboard';

export function pathOf(...parts: (string | number)[]): string {
  return `/${parts.map(encodeURIComponent).join('/')}`;
}

export function stateTag(state: string): Html {
  return html`<span class="tag ${state}">${state}</span>`;
}

/** A run that waits for its review is `running` to a program, and standing still to a person. */
export function runTag({ status, awaitsReview }: { status: string; awaitsReview: boolean }): Html {
  return awaitsReview ? html`<span class="tag waiting nowrap">waits for review</span>` : stateTag(status);
}

export function postButton(path: string, label: string): Html {
  return html`<form method="post" action="${path}"><button>${label}</button></form>`;
}

/** A live page fetches itself again and again, and shows what has changed. */
export function dashboardPage({ title, isLive = false }: { title: string; isLive?: boolean }, body: Content): string {
  return page(
    {
      title: `${title} · aeb`,
      style: DASHBOARD_STYLE,
      head: html`<script type="module" src="${SCRIPT_PATH}"></script>`,
    },
    html`<nav class="top"><b>aeb</b><a href="/">Runs</a><a href="/schedules">Schedules</a><a href="${LEADERBOARD_PATH}">Leaderboard</a></nav>
<p id="stale" class="notice" role="alert" hidden>This page cannot be refreshed, so it may be out of date. Is “aeb ui” still running?</p>
<main${isLive && html` data-live`}>${body}</main>`,
  );
}

export function problemPage(title: string, message: string): string {
  return dashboardPage({ title }, html`<h1>${title}</h1><p class="notice">${message}</p>`);
}

/** With `isLive`, the page that was asked for takes its place once the services are back. */
export function outagePage(isLive: boolean): string {
  const title = 'The services do not answer';
  return dashboardPage(
    { title, isLive },
    html`<h1>${title}</h1><p class="notice">Start them with <code>aeb up</code>. Open runs go on from where they were. If they are up, <code>aeb doctor</code> finds the cause.</p>`,
  );
}
