import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { mergeSettings } from '../../../client/stack/worker-settings.js';
import { range } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { isOutage } from '../../../db/outage.js';
import { packagePath } from '../../../system/package.js';
import { expectRefusal } from '../../support/scratch-files.js';
import { loaded, register, scoresIn, serve, stored, texts } from './support.js';

const KEY = 'k-5d1c0a77e3';
const echo = ({ json }) => ({ body: [Number(json)] });
const numbers = (count: number) => texts(...range(count).map(String));

async function endpointWith(respond, settings = {}) {
  const server = await serve(respond);
  const change = register({ url: server.url, request: '{{text}}', scores: '.', ...settings });
  return { server, change, answer: (await loaded()).answer };
}

/** Another process of the same home, which makes so many calls at once. */
function otherProcess(calls: number) {
  const code = `
    import { call } from './models/endpoint/calls.ts';
    import { endpointNamed } from './models/endpoint/settings.ts';
    const endpoint = await endpointNamed('it');
    await Promise.all(Array.from({ length: ${calls} }, () => call(endpoint, { url: new URL(endpoint.settings.url), body: '"other"' })));`;
  const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', code], {
    cwd: packagePath('.'),
    stdio: 'inherit',
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

test('concurrency and the cap hold across processes, also when one is killed in mid-call', async () => {
  const hangsOthers = (request) => (request.json === 'other' ? { hang: true } : echo(request));
  const { server, change, answer } = await endpointWith(hangsOthers, { concurrency: 2, maxCalls: 5 });
  const other = otherProcess(3);
  await vi.waitFor(() => expect(server.posts()).toHaveLength(2), 60_000);
  const waiting = answer(numbers(2));
  await sleep(150);
  expect(server.posts()).toHaveLength(2);
  other.kill('SIGKILL');
  await once(other, 'exit');
  expect(scoresIn(await waiting)).toEqual([[0], [1]]);
  await expectRefusal(answer(numbers(9)), /has had 5 calls, and its "maxCalls" is 5\. Raise.*"aeb retry ID"/);
  expect(server.posts().length).toBeLessThanOrEqual(5);
  change({ maxCalls: 100 });
  expect(await answer(numbers(9))).toHaveLength(9);
});

test('calls run side by side within the rate, and their answers keep their order', async () => {
  const firstIsLast = async (request) => {
    if (request.json === '0') await vi.waitFor(() => expect(server.posts()).toHaveLength(7), 20_000);
    return echo(request);
  };
  const { server, answer } = await endpointWith(firstIsLast, { requestsPerMinute: 1200 });
  const [began, second] = [Date.now(), await loaded()];
  const [answers] = await Promise.all([answer(numbers(4)), second.answer(texts('7', '8', '9'))]);
  expect(scoresIn(answers).flat()).toEqual(range(4));
  expect(server.posts().at(-1).at - began).toBeGreaterThanOrEqual(6 * 50);
});

test('a fault is tried again, Retry-After is kept, and each try counts towards the cap', async () => {
  const replies = [{ status: 429, headers: { 'retry-after': '0.7' } }, { status: 500 }];
  const { server, answer } = await endpointWith((request) => replies.shift() ?? echo(request), {
    maxCalls: 3,
    retries: 1,
  });
  expect(scoresIn(await answer(texts('4')))).toEqual([[4]]);
  const [first, second] = server.posts();
  expect(second.at - first.at).toBeGreaterThanOrEqual(700);
  await expectRefusal(answer(texts('4')), /has had 3 calls/);
});

test('a server that dies is an outage, which costs no calls, and the work goes on when it is back', async () => {
  const { server, change, answer } = await endpointWith(echo, { retries: 0, maxCalls: 1 });
  await server.stop();
  const error = await answer(texts('1')).catch((error) => error);
  expect([isOutage(error), error.message]).toEqual([true, expect.stringMatching(/does not answer \(ECONNREFUSED\)/)]);
  change({ retries: 10 });
  const answered = answer(texts('1'));
  await sleep(100).then(server.start);
  expect(scoresIn(await answered)).toEqual([[1]]);
});

test.each([
  [{ status: 503 }, 'outage', /does not answer \(HTTP 503\)/],
  [{ status: 429, headers: { 'retry-after': '600' } }, 'outage', /left alone for 10/],
  [{ status: 500, body: 'ValueError' }, 'fault', /fails \(HTTP 500 ValueError\)/],
  [{ hang: true }, 'fault', /no reply in.*"timeoutSeconds"/],
  [{ status: 422, body: 'no field "inputs"' }, 'mistake', /HTTP 422 no field "inputs".*"request"/],
])('%j ends as %s', async (reply, kind, message) => {
  const settings = { retries: kind === 'mistake' ? 5 : 0, concurrency: 1, ...(reply.hang && { timeoutSeconds: 0.3 }) };
  const { server, answer } = await endpointWith(() => reply, settings);
  const error = await answer(numbers(5)).catch((error) => error);
  expect(error.message).toMatch(message);
  expect(isOutage(error) ? 'outage' : error instanceof UserError ? 'mistake' : 'fault').toBe(kind);
  expect(server.posts().length).toBeLessThanOrEqual(1);
});

test('no error repeats the key or the address, and the key goes only where the settings put it', async () => {
  vi.stubEnv('PETS_PASS', KEY);
  const repeats = ({ headers }) => ({ status: 401, body: `${headers.host} knows no ${headers['x-api-key']}` });
  const { server, answer } = await endpointWith(repeats, {
    keyVariable: 'PETS_PASS',
    headers: { 'X-API-Key': '{{key}}' },
  });
  await expectRefusal(answer(texts('1')), /HTTP 401 \[hidden\] knows no \[hidden\]\)\. Check its "key"/);
  const { headers } = server.posts()[0];
  expect([headers['x-api-key'], headers.authorization]).toEqual([KEY, undefined]);
});

test('a redirect is not followed', async () => {
  const elsewhere = await serve(echo);
  const { answer } = await endpointWith(() => ({ status: 307, headers: { location: elsewhere.url } }), { key: KEY });
  await expectRefusal(answer(texts('1')), /HTTP 307.*redirects to/);
  expect(elsewhere.seen.requests).toEqual([]);
});

test('a wrong name, a closed port or a missing setting is refused at once', async () => {
  const { server } = await endpointWith(echo);
  await expectRefusal(stored('endpoint:its'), /has no endpoint "its"\. Did you mean "it"/);
  await server.stop();
  await expectRefusal(stored(), /ECONNREFUSED.*Start its server/);
  vi.stubEnv('AEB_ENDPOINTS', '');
  await expectRefusal(stored(), /AEB_ENDPOINTS is not set/);
});

test("a local worker gets the caller's file", () => {
  expect(mergeSettings({}, { AEB_ENDPOINTS: 'e.yaml' })).toEqual({ AEB_ENDPOINTS: `${process.cwd()}/e.yaml` });
});
