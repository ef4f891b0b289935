import type { Challenge } from '../../core/result/schema.js';
import type { Decision } from '../../core/run/changes.js';
import { percent } from '../../core/util/format.js';
import type { Example } from '../content.js';
import { type Html, html } from '../html.js';
import { exampleGrid } from '../page/parts.js';
import { dashboardPage, pathOf } from './layout.js';

/** A challenge without its held-out figures. */
export interface ReviewItem extends Pick<Challenge, 'id' | 'recipe' | 'description' | 'family' | 'searchFlipRate'> {
  decision: Decision | null;
}

export interface Review {
  runId: string;
  rounds: ReviewItem[][];
  /** From 1. */
  round: number;
  place: number;
  examples: Example[];
}

const DECISIONS = {
  accept: { verb: 'Accept', done: 'accepted', mark: '✓', key: 'A' },
  reject: { verb: 'Reject', done: 'rejected', mark: '✗', key: 'R' },
};
const UNDO = { undecided: { verb: 'Undecided', key: 'U' } };

export function reviewPath(runId: string, round: number, { id }: ReviewItem): string {
  return pathOf('runs', runId, 'review', round, id);
}

function pager({ runId, rounds, round, place }: Review): Html {
  const link = (path: string, label: string, isCurrent: boolean, decision: Decision | null): Html =>
    html`<a class="button ${decision}" href="${path}"${isCurrent && html` aria-current="true"`}>${label}</a>`;
  const ofRounds = rounds.flatMap(([first], i) =>
    first ? [link(reviewPath(runId, i + 1, first), `Round ${i + 1}`, i + 1 === round, null)] : [],
  );
  const ofChallenges = rounds[round - 1].map((item, i) => {
    const label = item.decision ? `${i + 1} ${DECISIONS[item.decision].mark}` : `${i + 1}`;
    return link(reviewPath(runId, round, item), label, i === place, item.decision);
  });
  return html`${ofRounds.length > 1 && html`<nav class="pager" aria-label="Rounds">${ofRounds}</nav>`}
<nav class="pager" aria-label="Challenges">${ofChallenges}</nav>`;
}

function decisionBar({ runId, rounds, round, place }: Review): Html {
  const items = rounds[round - 1];
  const buttons = Object.entries({ ...DECISIONS, ...(items[place].decision && UNDO) }).map(
    ([
      decision,
      { verb, key },
    ]) => html`<form method="post" action="${reviewPath(runId, round, items[place])}/${decision}">
<button class="${decision}" aria-keyshortcuts="${key}">${verb} <kbd>${key}</kbd></button></form>`,
  );
  const move = (item: ReviewItem | undefined, label: string, keys: string, hint: string): Html | undefined =>
    item &&
    html`<a class="button" href="${reviewPath(runId, round, item)}" aria-keyshortcuts="${keys}">${label} <kbd>${hint}</kbd></a>`;
  return html`<div class="actions decide">${buttons}
${move(items[place - 1], 'Previous', 'ArrowLeft K', '←')}${move(items[place + 1], 'Next', 'ArrowRight J', '→')}</div>`;
}

export function reviewPage(review: Review): string {
  const { runId, rounds, round, place, examples } = review;
  const items = rounds[round - 1];
  const { description, family, searchFlipRate, decision } = items[place];
  return dashboardPage(
    { title: `Review of ${runId}` },
    html`<h1>Could a person still label these?</h1>
<p class="lead">Accept a challenge if its changes keep the class plain to see and could happen to your data. A rejected one leaves the collection of <a href="${pathOf('runs', runId)}">${runId}</a>, and later searches and training avoid it.</p>
${pager(review)}
<article class="card challenge"><header><div><h3><span class="soft">${place + 1} of ${items.length}.</span> ${description}</h3>
<p class="small"><span class="tag">${family}</span> ${decision && html`<span class="tag ${decision}">${DECISIONS[decision].done}</span>`}
A random draw from the search split, flips first.</p></div>
<div class="rate"><div class="big flip">${percent(searchFlipRate)}</div><p class="small">flip rate, search split</p></div></header>
${examples.length > 0 ? exampleGrid(examples) : html`<p class="notice">None of the changes in this draw was valid, so there is no example.</p>`}
</article>${decisionBar(review)}`,
  );
}
