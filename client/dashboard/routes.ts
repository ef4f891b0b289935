import { readFile } from 'node:fs/promises';
import { isGrpcServiceError } from '@temporalio/client';
import { type Context, Hono } from 'hono';
import { methodNotAllowed } from 'hono/method-not-allowed';
import { messageOf, UserError } from '../../core/util/errors.js';
import { isOutage, withoutQuery } from '../../db/outage.js';
import type { Engine } from '../../engine/engine.js';
import { leaderboardPage } from '../../pool/leaderboard-page.js';
import { LEADERBOARD_PATH, outagePage, pathOf, problemPage, SCRIPT_PATH } from '../../report/dashboard/layout.js';
import { reviewPage } from '../../report/dashboard/review.js';
import { RUNS_LISTED, runPage, runsPage } from '../../report/dashboard/runs.js';
import { schedulesPage } from '../../report/dashboard/schedules.js';
import { REPORT_POLICY } from '../../report/page/index.js';
import { packagePath } from '../../system/package.js';
import type { AebClient } from '../client.js';
import { onlyOwnPages, onlyReadablePaths, securityHeaders } from './guards.js';
import { decide, firstToReview, reviewOf } from './review.js';

/** DEADLINE_EXCEEDED and UNAVAILABLE. */
const GRPC_AWAY = [4, 14];

function isTemporalAway(error: unknown): boolean {
  if (isGrpcServiceError(error)) return GRPC_AWAY.includes(error.code);
  return error instanceof Error && isTemporalAway(error.cause);
}

function errorPage(error: Error, c: Context): Response {
  const isRead = c.req.method !== 'POST';
  if (isOutage(error) || isTemporalAway(error)) return c.html(outagePage(isRead), 503);
  if (error instanceof UserError)
    return c.html(problemPage(isRead ? 'Not found' : 'Not done', error.message), isRead ? 404 : 409);
  const message = `${messageOf(withoutQuery(error))} (“aeb doctor” checks the services.)`;
  return c.html(problemPage('Something failed', message), 500);
}

function wrongMethodPage(c: Context, methods: string[]): Response {
  const allow = methods.join(', ');
  return c.html(problemPage('Not allowed', `This address takes ${allow} only.`), 405, { allow });
}

/** Whatever changes anything is a POST. No request's body is read. */
export function dashboardApp(client: AebClient, engine: Engine): Hono {
  /** Gives each run's address in Temporal's UI, where that is known. */
  async function temporalLinks(): Promise<(runId: string) => string | null> {
    const { stack, temporal } = await client.backend.services();
    const base = stack.uiUrl?.replace(/\/$/, '') ?? null;
    return (runId) => base && base + pathOf('namespaces', temporal.options.namespace, 'workflows', runId);
  }

  const app = new Hono();
  app.use(securityHeaders, onlyOwnPages, onlyReadablePaths);
  app.use(methodNotAllowed({ app, onMethodNotAllowed: wrongMethodPage }));
  app.notFound((c) => c.html(problemPage('Not found', 'The dashboard has no such page.'), 404));
  app.onError(errorPage);

  app.get(SCRIPT_PATH, async (c) => {
    const script = await readFile(packagePath('dist/report/dashboard/browser.js'), 'utf8');
    return c.body(script, 200, { 'content-type': 'text/javascript; charset=utf-8' });
  });
  app.get('/', async (c) => c.html(runsPage(await client.list({ limit: RUNS_LISTED }), await temporalLinks())));
  app.get('/schedules', async (c) => c.html(schedulesPage(await client.schedules.list())));
  app.get(LEADERBOARD_PATH, async (c) => c.html(await leaderboardPage(client.pool, new URL(c.req.url).searchParams)));
  app.get('/runs/:id', async (c) => {
    const run = client.run(c.req.param('id'));
    return c.html(
      runPage(await run.status(), await run.findings(), (await run.kind()).hasSamples, (await temporalLinks())(run.id)),
    );
  });
  app.get('/runs/:id/report', async (c) => {
    const page = await (await client.run(c.req.param('id')).findings()).page();
    return c.html(page, 200, { 'content-security-policy': REPORT_POLICY });
  });
  app.get('/runs/:id/review', async (c) => c.redirect(await firstToReview(client.run(c.req.param('id'))), 303));
  app.get('/runs/:id/review/:round/:challenge', async (c) => {
    const { id, round, challenge } = c.req.param();
    return c.html(reviewPage(await reviewOf(client.run(id), engine, Number(round), challenge)));
  });
  app.post('/runs/:id/review/finish', async (c) => {
    const run = client.run(c.req.param('id'));
    await run.finishReview();
    if ((await run.status()).status === 'paused') await run.resume();
    return c.redirect(pathOf('runs', run.id), 303);
  });
  for (const decision of ['accept', 'reject', 'undecided'] as const) {
    app.post(`/runs/:id/review/:round/:challenge/${decision}`, async (c) => {
      const { id, round, challenge } = c.req.param();
      return c.redirect(await decide(client.run(id), Number(round), challenge, decision), 303);
    });
  }
  for (const action of ['pause', 'resume'] as const) {
    app.post(`/runs/:id/${action}`, async (c) => {
      const { runId } = await client.run(c.req.param('id'))[action]();
      return c.redirect(pathOf('runs', runId), 303);
    });
    app.post(`/schedules/:name/${action}`, async (c) => {
      await client.schedules[action](c.req.param('name'));
      return c.redirect('/schedules', 303);
    });
  }
  return app;
}
