import { request } from 'node:http';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { AebClient } from '../../../client/client.js';
import type { RunResult } from '../../../core/result/schema.js';
import { samplesOf } from '../../../core/samples/target.js';
import { percent } from '../../../core/util/format.js';
import { readRecord } from '../../../report/record.js';
import { useBrowser } from '../../support/browser.js';
import { MODEL_NAME, markupConfig } from '../../support/markup-names.js';
import { useHome } from '../../support/stack.js';

const { folder, env, start, aeb, json } = useHome();
const openPage = useBrowser();
const client = new AebClient({ env });
const PATIENCE = { timeout: 90_000, interval: 200 };

let config: string;
let result: RunResult;
let ui: ReturnType<typeof start>;
let url: string;

beforeAll(async () => {
  config = markupConfig(folder, 'run');
  result = await json(['start-run', config, '--id', 'done']);
  ui = start(['ui', '--port', '0', '--json']);
  ({ url } = await vi.waitFor(() => JSON.parse(ui.seen.stdout), PATIENCE));
});

afterAll(async () => {
  ui.child.kill();
  await client.close();
});

/** Always sent to this test's own dashboard; `fetch` would not let it name another host. */
function statusOf(method: string, path: string, headers: Record<string, string> = {}): Promise<number | undefined> {
  return new Promise((done, fail) => {
    request(url + path, { method, headers }, (response) => done(response.resume().statusCode))
      .on('error', fail)
      .end();
  });
}

test('it listens on loopback, and refuses other host names and other origins', async () => {
  const { hostname, port } = new URL(url);
  expect(hostname).toBe('127.0.0.1');
  expect(await statusOf('GET', '/', { host: `localhost:${port}` })).toBe(200);
  expect(await statusOf('GET', '/', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' })).toBe(200);
  const reject = `/runs/done/review/1/${result.challenges[0].id}/reject`;
  const refused: [string, string, Record<string, string>][] = [
    ['GET', '/', { host: `other.test:${port}` }],
    ['GET', '/', { host: 'localhost.other.test' }],
    ['GET', '/', { origin: 'http://other.test' }],
    ['GET', '/', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'image' }],
    ['POST', reject, {}],
    ['POST', reject, { origin: 'null' }],
    ['POST', reject, { origin: 'http://127.0.0.1:1' }],
    ['POST', reject, { host: 'other.test', origin: 'http://other.test' }],
  ];
  for (const each of refused) expect(await statusOf(...each), JSON.stringify(each)).toBe(403);
  expect(await statusOf('GET', reject)).toBe(405);
  expect((await client.run('done').result()).reviews).toEqual([]);
  expect((await fetch(url)).headers.get('content-security-policy')).toMatch(/^default-src 'none'(?!.*unsafe)/);
});

test('wrong addresses and impossible requests are answered, and a bad port is a mistake', async () => {
  for (const path of ['/nothing', '/runs/nothing', '/runs/%E0%A4', '/runs/%00', '/runs/done/review/x/y']) {
    expect(await statusOf('GET', path), path).toBe(404);
  }
  expect(await statusOf('POST', '/runs/done/pause', { origin: url })).toBe(409);
  for (const port of [new URL(url).port, '70000']) {
    expect(await aeb(['ui', '--port', port])).toMatchObject({ code: 2, stderr: expect.stringContaining('--port') });
  }
});

test('the list leads to a run, its report and Temporal, and markup in names stays text', async (context) => {
  const { page, problems } = await openPage(context, { viewport: { width: 360, height: 740 } });
  const { uiUrl } = (await client.backend.services()).stack;
  const expectSound = async (): Promise<void> => {
    expect(await page.locator('body').textContent()).toContain(MODEL_NAME);
    expect(await page.locator('.injected').count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  };
  await page.goto(url);
  await expectSound();
  await page.getByRole('link', { name: 'done' }).click();
  await page.locator('.verdict').waitFor();
  await expectSound();
  expect(await page.getByRole('link', { name: 'Temporal' }).getAttribute('href')).toBe(
    `${uiUrl}/namespaces/default/workflows/done`,
  );
  await page.getByRole('link', { name: 'Report' }).click();
  await page.locator('#repeat').waitFor();
  await expectSound();
  expect(problems).toEqual([]);
});

test('a review shows search samples and search figures only', async (context) => {
  const { page } = await openPage(context);
  await page.goto(`${url}/runs/done/review`);
  const engine = await client.backend.engine();
  const [baseline] = (await readRecord((await client.backend.services()).db, engine.store, 'done')).originals;
  const source = await engine.datasets.open(baseline.target);
  const pictures = await Promise.all(
    (await source.read(samplesOf(baseline, 'search', 0))).map(source.domain.show.format.render),
  );
  const search = new Set(pictures.map((bytes) => `data:image/png;base64,${Buffer.from(bytes).toString('base64')}`));
  const clean = await page
    .locator('.example img:first-child')
    .evaluateAll((all) => all.map((each) => each.getAttribute('src')));
  expect(clean).toHaveLength(12);
  expect(clean.filter((picture) => !search.has(picture ?? ''))).toEqual([]);
  expect(await page.locator('.big').textContent()).toBe(percent(result.challenges[0].searchFlipRate));
});

test('challenges are rejected, accepted and reconsidered by keyboard', async (context) => {
  const { page, problems } = await openPage(context);
  const [first, second, third] = result.challenges.map(({ id }) => id);
  const press = async (key: string, ending: string): Promise<void> => {
    await page.keyboard.press(key);
    await page.waitForURL(`**/${ending}`);
  };
  const collection = async (): Promise<string[]> => (await client.run('done').result()).challenges.map(({ id }) => id);
  await page.goto(`${url}/runs/done/review`);
  await press('r', second);
  await press('a', third);
  expect(await collection()).toEqual([second, third]);
  expect(await (await fetch(`${url}/runs/done/report`)).text()).toContain('Rejected in review');
  await press('ArrowLeft', second);
  await press('k', first);
  expect(await page.locator('.tag.reject').textContent()).toBe('rejected');
  expect(await page.locator('.injected').count()).toBe(0);
  await press('a', third);
  await press('r', 'runs/done');
  expect(await collection()).toEqual([first, second]);
  await page.goto(`${url}/runs/done/review/1/${third}`);
  await page.keyboard.press('u');
  await page.locator('.tag.reject').waitFor({ state: 'detached' });
  expect(await collection()).toEqual([first, second, third]);
  expect((await client.run('done').result()).reviews.map(({ challenge }) => challenge)).not.toContain(third);
  expect(problems).toEqual([]);
});

test('a run that requires review waits, and goes on only when the review is finished', async (context) => {
  const { page } = await openPage(context);
  await json([
    'start-run',
    config,
    '--id',
    'waits',
    '--detach',
    '--set',
    'review=required',
    '--set',
    'search.finalists=1',
  ]);
  await page.goto(`${url}/runs/waits`);
  await page.getByRole('link', { name: 'Accept or reject' }).click();
  await page.waitForURL('**/review/1/*');
  const run = client.run('waits');
  await expect(run.finishReview()).rejects.toThrow(/Accept or reject 1 challenge of round 1 first/);
  await page.keyboard.press('a');
  await page.getByRole('button', { name: 'Finish the review' }).waitFor();
  await expect.poll(async () => (await run.status()).waitingFor, PATIENCE).toMatch(/all decided/);
  expect(await (await fetch(url)).text()).toContain('waits for review');

  await run.pause();
  const [{ id }] = (await run.result()).challenges;
  await run.review(id, 'undecided');
  await page.getByText('paused at its review').waitFor();
  await run.review(id, 'accept', { hold: true });
  const finish = page.getByRole('button', { name: 'Finish the review and resume' });
  await finish.waitFor();
  expect(await page.locator('main').textContent()).not.toMatch(/waits for|1 challenge of/);
  await finish.click();
  await page.locator('h1 .completed').waitFor();
});

test('a live run moves without a reload, and can be paused and resumed', async (context) => {
  const { page, problems } = await openPage(context);
  await json(['start-run', config, '--id', 'live', '--detach', '--set', 'search.generations=100000']);
  context.onTestFinished(async () => void (await client.run('live').cancel()));
  await page.goto(`${url}/runs/live`);
  const generations = async (): Promise<number> => Number(await page.locator('.big').first().textContent());
  const before = await generations();
  await expect.poll(generations, PATIENCE).toBeGreaterThan(before);
  // The press lasts through two refreshes.
  await page.getByRole('button', { name: 'Pause' }).hover();
  await page.mouse.down();
  for (const _ of [1, 2]) await page.waitForResponse(`${url}/runs/live`);
  await page.mouse.up();
  await page.locator('h1 .paused').waitFor();
  expect((await client.run('live').status()).status).toBe('paused');
  await page.getByRole('button', { name: 'Resume' }).click();
  await page.locator('h1 .running').waitFor();
  expect(problems).toEqual([]);
});

test('a schedule shows its champion, and can be paused', async (context) => {
  const { page } = await openPage(context);
  await client.schedules.create({ config, name: 'nightly', cron: '0 0 29 2 *', set: ['harden=true'] });
  await page.goto(`${url}/schedules`);
  expect(await page.locator('h3').first().textContent()).toContain('Champion: version 0');
  await page.getByRole('button', { name: 'Pause' }).click();
  await page.locator('h2 .paused').waitFor();
  expect((await client.schedules.get('nightly')).state).toBe('paused');
});

test('a night that was terminated in Temporal is listed as failed', async (context) => {
  const { page } = await openPage(context);
  await client.schedules.create({ config, name: 'cut', cron: '0 0 29 2 *', set: ['harden=true', 'review=required'] });
  const night = await client.schedules.trigger('cut');
  await (await client.backend.services()).temporal.workflow.getHandle(night.id).terminate();
  for (const path of ['/', '/schedules']) {
    await page.goto(url + path);
    expect(await page.locator('tr', { hasText: night.id }).locator('.tag').textContent()).toBe('failed');
  }
});

test('with the stack down every page says "aeb up", and an open one comes back by itself', async (context) => {
  const { page } = await openPage(context);
  await page.goto(url);
  await json(['down']);
  await page.getByText('aeb up').waitFor();
  for (const path of ['/', '/schedules', '/leaderboard', '/runs/done', '/runs/done/report', '/runs/done/review']) {
    const response = await fetch(url + path);
    expect([response.status, await response.text()], path).toEqual([503, expect.stringContaining('aeb up')]);
  }
  await json(['up']);
  await page.getByRole('link', { name: 'done' }).waitFor();
});

test('Ctrl-C ends the dashboard cleanly, and an open page says that it is out of date', async (context) => {
  const { page } = await openPage(context);
  await page.goto(url);
  ui.child.kill('SIGINT');
  expect((await ui.ended).code).toBe(0);
  await page.getByRole('alert').waitFor();
});
