import { UserError } from '../core/util/errors.js';
import { percent } from '../core/util/format.js';
import { dashboardPage, LEADERBOARD_PATH } from '../report/dashboard/layout.js';
import { type Content, type Html, html } from '../report/html.js';
import { table } from '../report/page/parts.js';
import type { PoolContents } from './db/contents.js';
import type { ResultPool } from './index.js';
import { groupTablesOf, rankCells } from './leaderboard.js';
import type { RankedModel } from './ranking/index.js';
import { METHODS, type Method } from './ranking/methods.js';
import type { Leaderboard } from './result-set.js';
import { familyTag } from './results/query.js';

const TAGS_OFFERED = 200;

function choice(
  search: URLSearchParams,
  name: string,
  label: string,
  blank: string,
  values: readonly string[],
): Content {
  const chosen = search.get(name) ?? '';
  const options = [...new Set([...values, chosen])]
    .filter(Boolean)
    .map((value) => html`<option value="${value}"${value === chosen && html` selected`}>${value}</option>`);
  return (
    options.length > 0 &&
    html`<label>${label}<select name="${name}"><option value="">${blank}</option>${options}</select></label>`
  );
}

function queryBox(search: URLSearchParams, { sources, tags, queries }: PoolContents): Html {
  const names = (items: { name: string }[]): string[] => items.map(({ name }) => name);
  const prefix = familyTag('');
  const families = names(tags).flatMap((tag) => (tag.startsWith(prefix) ? tag.slice(prefix.length) : []));
  const plainTags = names(tags)
    .filter((tag) => !tag.startsWith(prefix))
    .slice(0, TAGS_OFFERED);
  return html`<form class="card query" action="${LEADERBOARD_PATH}">
<label class="about">Which model is best at…<input type="search" name="about" value="${search.get('about')}" placeholder="a topic in your own words, such as plant biology"></label>
${choice(search, 'source', 'Source', 'all', names(sources))}${choice(search, 'tag', 'Tag', 'any', plainTags.sort())}
${choice(search, 'family', 'Family', 'any', families.sort())}${choice(search, 'query', 'Saved query', 'none', names(queries))}
${choice(search, 'method', 'Method', 'default', METHODS)}<button>Rank</button></form>`;
}

/** All bars of a group share one axis, so intervals that overlap are seen to. */
function intervalTable(rows: RankedModel[], method: Method): Html {
  const from = Math.min(...rows.map(({ low }) => low));
  const width = Math.max(...rows.map(({ high }) => high)) - from || 1;
  const at = (value: number): string => percent(0.02 + (0.96 * (value - from)) / width);
  return table({
    head: ['Rank', 'Model', 'Score', '', '95% interval', 'Ranks', 'Results'],
    rows: rows.map((row) => {
      const bar = html`<svg class="bar interval" aria-hidden="true"><line x1="0" x2="100%" y1="7" y2="7" stroke="var(--line)"/>
<line x1="${at(row.low)}" x2="${at(row.high)}" y1="7" y2="7" stroke="var(--blue)" stroke-width="5" stroke-opacity=".4" stroke-linecap="round"/>
<circle cx="${at(row.score)}" cy="7" r="3.5" fill="var(--blue)"/></svg>`;
      const cells: Content[] = rankCells(row, method);
      return cells.toSpliced(3, 0, bar);
    }),
  });
}

function rankingSection(board: Leaderboard): Html {
  const examples = board.examples.map(
    ({ text, similarity }) => html`<li><span class="soft">${similarity.toFixed(2)}</span> ${text}</li>`,
  );
  const tables = groupTablesOf(board);
  const links = tables.map(({ title }, place) => html`${place > 0 && ' · '}<a href="#group-${place + 1}">${title}</a>`);
  const groups = tables.map(
    ({ title, summary, method, rows }, place) =>
      html`<div class="card standings" id="group-${place + 1}"><h3>${title}</h3><p class="small">${summary}</p>${intervalTable(rows, method)}</div>`,
  );
  return html`${board.warnings.map((warning) => html`<p class="notice">${warning}</p>`)}
${links.length > 1 && html`<p>${links}</p>`}
${examples.length > 0 && html`<div class="card"><h3>The closest samples, and the farthest one taken</h3><ul>${examples}</ul></div>`}${groups}`;
}

async function answerTo(search: URLSearchParams, pool: ResultPool): Promise<Html> {
  const one = (name: string): string | undefined => search.get(name) || undefined;
  const all = (name: string): string[] | undefined => (one(name) ? search.getAll(name) : undefined);
  try {
    const query = {
      about: one('about'),
      sources: all('source'),
      tags: all('tag'),
      families: all('family'),
      saved: one('query'),
    };
    return rankingSection(await pool.rank({ ...query, method: one('method') as Method | undefined }));
  } catch (error) {
    // The box stays, so that the query can be mended.
    if (error instanceof UserError) return html`<p class="notice" role="alert">${error.message}</p>`;
    throw error;
  }
}

export async function leaderboardPage(pool: ResultPool, search: URLSearchParams): Promise<string> {
  const contents = await pool.list();
  return dashboardPage({ title: 'Leaderboard' }, [
    html`<h1>Leaderboard</h1>`,
    contents.sources.length === 0
      ? html`<div class="card">The pool is empty. <code>aeb pool add</code> takes runs and files of results.</div>`
      : [queryBox(search, contents), await answerTo(search, pool)],
  ]);
}
