import { readFile } from 'node:fs/promises';
import type { Lab } from '../../engine/lab.js';
import { LEADERBOARD_PATH, pathOf, SCRIPT_PATH } from '../../report/dashboard/layout.js';
import { reviewPage } from '../../report/dashboard/review.js';
import { REPORT_POLICY, reportPage } from '../../report/page/index.js';
import { packagePath } from '../../system/package.js';
import type { AebClient } from '../client.js';
import { readRun, reportContent } from '../report/content.js';
import { leaderboardPage } from './leaderboard-page.js';
import { decide, firstToReview, reviewOf } from './review.js';
import { RUNS_LISTED, runPage, runsPage } from './run-pages.js';
import { schedulesPage } from './schedules-page.js';

export interface Reply {
  status?: number;
  body?: string;
  type?: string;
  policy?: string;
  headers?: Record<string, string>;
}

export interface Route {
  /** Whatever changes anything is a POST. */
  method: 'GET' | 'POST';
  /** Each `*` stands for one part of the path, and is passed to `reply`. */
  path: string;
  reply(values: string[], search: URLSearchParams): Promise<Reply>;
}

const goTo = (location: string): Reply => ({ status: 303, headers: { location } });
const route =
  (method: Route['method']) =>
  (path: string, reply: (...values: string[]) => Promise<Reply>): Route => ({
    method,
    path,
    reply: (values) => reply(...values),
  });
const [get, post] = [route('GET'), route('POST')];

export function routesOf(client: AebClient, lab: Lab): Route[] {
  /** Gives each run's address in Temporal's UI, where that is known. */
  async function temporalLinks(): Promise<(runId: string) => string | null> {
    const { stack, temporal } = await client.backend.services();
    const base = stack.uiUrl?.replace(/\/$/, '') ?? null;
    return (runId) => base && base + pathOf('namespaces', temporal.options.namespace, 'workflows', runId);
  }

  return [
    get(SCRIPT_PATH, async () => ({
      type: 'text/javascript',
      body: await readFile(packagePath('dist/report/dashboard/browser.js'), 'utf8'),
    })),
    get('/', async () => ({ body: runsPage(await client.list({ limit: RUNS_LISTED }), await temporalLinks()) })),
    get('/schedules', async () => ({ body: schedulesPage(await client.schedules.list()) })),
    {
      method: 'GET',
      path: LEADERBOARD_PATH,
      reply: async (_, search) => ({ body: await leaderboardPage(client.pool, search) }),
    },
    get('/runs/*', async (id) => {
      const run = client.run(id);
      return { body: runPage(await run.status(), await readRun(run), (await temporalLinks())(id)) };
    }),
    get('/runs/*/report', async (id) => ({
      body: reportPage(await reportContent(client.run(id))),
      policy: REPORT_POLICY,
    })),
    get('/runs/*/review', async (id) => goTo(await firstToReview(client.run(id)))),
    get('/runs/*/review/*/*', async (id, round, challenge) => ({
      body: reviewPage(await reviewOf(client.run(id), lab, Number(round), challenge)),
    })),
    post('/runs/*/review/finish', async (id) => {
      const run = client.run(id);
      await run.finishReview();
      if ((await run.status()).status === 'paused') await run.resume();
      return goTo(pathOf('runs', id));
    }),
    ...(['accept', 'reject', 'undecided'] as const).map((decision) =>
      post(`/runs/*/review/*/*/${decision}`, async (id, round, challenge) =>
        goTo(await decide(client.run(id), Number(round), challenge, decision)),
      ),
    ),
    ...(['pause', 'resume'] as const).flatMap((action) => [
      post(`/runs/*/${action}`, async (id) => {
        await client.run(id)[action]();
        return goTo(pathOf('runs', id));
      }),
      post(`/schedules/*/${action}`, async (name) => {
        await client.schedules[action](name);
        return goTo('/schedules');
      }),
    ]),
  ];
}
