import { expect, test } from 'vitest';
import { dashboardApp } from '../../../client/dashboard/routes.js';
import { UserError } from '../../../core/util/errors.js';

const HOST = 'localhost:8234';
const OWN = { origin: `http://${HOST}` };

/** A dashboard whose runs can only be paused, asked without a socket. */
function dashboard(pause: (id: string) => unknown = (runId) => ({ runId })) {
  const client = { run: (id: string) => ({ id, pause: async () => pause(id) }), schedules: { list: async () => [] } };
  const app = dashboardApp(client, undefined);
  return (method: string, path: string, headers: Record<string, string> = {}) =>
    app.request(path, { method, headers: { host: HOST, ...headers } });
}

test('pages, refusals and errors all carry the security headers', async () => {
  const ask = dashboard(() => Promise.reject(new Error('Broken.')));
  const responses = await Promise.all([
    ask('GET', '/schedules'),
    ask('HEAD', '/schedules'),
    ask('GET', '/schedules', { host: 'other.test' }),
    ask('GET', '/nothing'),
    ask('GET', '/runs/a/pause'),
    ask('POST', '/runs/a/pause', OWN),
  ]);
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 403, 404, 405, 500]);
  expect(responses[4].headers.get('allow')).toBe('POST');
  for (const { headers } of responses) {
    expect(Object.fromEntries(headers)).toMatchObject({
      'content-security-policy': expect.stringMatching(/^default-src 'none'.*; frame-ancestors 'none'$/),
      'cross-origin-resource-policy': 'same-origin',
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'same-origin',
      'cache-control': 'no-store',
    });
  }
});

test("a night's id is decoded once, and encoded again in the redirect", async () => {
  const paused: string[] = [];
  const ask = dashboard((runId) => paused.push(runId) && { runId });
  const { status, headers } = await ask('POST', '/runs/night-22%3A00/pause', OWN);
  expect([status, headers.get('location'), paused]).toEqual([303, '/runs/night-22%3A00', ['night-22:00']]);
});

test('a name that is malformed or has a control character reaches no run', async () => {
  const ask = dashboard(() => Promise.reject(new UserError('Reached.')));
  expect((await ask('POST', '/runs/a/pause', OWN)).status).toBe(409);
  for (const name of ['%00', 'a%0Ab', '%1f', '%7F', '%C2%85', '%%30%30']) {
    const { status } = await ask('POST', `/runs/${name}/pause`, OWN);
    expect(status, name).toBe(404);
  }
});
