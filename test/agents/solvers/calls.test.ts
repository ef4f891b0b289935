import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { range } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { isOutage } from '../../../db/outage.js';
import { AgentsFile, closeCallers } from '../../../models/chat/agents-file.js';
import { retryAfterMs } from '../../../system/http/retry.js';
import { chatServer, completion, isGreeting, refusal } from '../../support/chat-server.js';

const folder = mkdtempSync(join(tmpdir(), 'aeb-agents-'));
afterAll(() => {
  closeCallers();
  rmSync(folder, { recursive: true });
});

const KEY = 'secret-key-0123456789';
const NO_ROOM = refusal(400, 'Could not finish the message because max_tokens or model output limit was reached.');
const never = () => new AbortController().signal;
const REQUEST = { messages: [{ role: 'user', content: 'What is 2 + 2?' }], maxTokens: 50, temperature: 0 };
const ask = (caller, scoresTruncated?) => caller.ask(REQUEST, never(), scoresTruncated);

let files = 0;
function written(text, ending = 'yaml') {
  const path = join(folder, `${files++}.${ending}`);
  writeFileSync(path, text);
  return path;
}

async function callerOf(settings, env = process.env) {
  return (await AgentsFile.read(written(JSON.stringify({ it: { retries: 1, ...settings } })), env)).caller('it');
}

/** An endpoint that always answers a greeting, and gives these replies to other requests, the last one for ever. */
async function endpoint(replies, settings = {}) {
  const server = await chatServer((body) =>
    isGreeting(body) ? completion('OK') : replies.length > 1 ? replies.shift() : replies[0],
  );
  return { ...server, caller: await callerOf({ url: server.url, model: 'm', key: KEY, ...settings }) };
}

describe.concurrent('an endpoint', () => {
  test('gets the model, the key and the extra fields, and its count of tokens is taken', async () => {
    const { caller, seen } = await endpoint([completion('4')], { body: { top_p: 0.5 }, headers: { 'X-Team': 'a' } });
    expect(await ask(caller)).toEqual({ text: '4', tokens: 100 });
    expect(seen.requests).toMatchObject([
      {
        path: '/v1/chat/completions',
        model: 'm',
        max_tokens: 50,
        top_p: 0.5,
        headers: { authorization: `Bearer ${KEY}`, 'x-team': 'a' },
      },
    ]);
  });

  test('is left alone by all calls for as long as Retry-After says, which uses up no retry', async () => {
    const busy = refusal(429, 'slow down', { 'retry-after': '1' });
    const { caller, seen } = await endpoint([busy, completion('4')], { retries: 0, concurrency: 1 });
    expect((await Promise.all([ask(caller), ask(caller)])).map(({ text }) => text)).toEqual(['4', '4']);
    expect(seen.requests[1].at - seen.requests[0].at).toBeGreaterThanOrEqual(1000);
  });

  test('gets no more calls at once, and none sooner, than its limits allow', async () => {
    const server = await chatServer(async () => {
      await vi.waitFor(() => expect(server.seen.mostOpen).toBeGreaterThanOrEqual(3), 20_000);
      return sleep(150, completion('4'));
    });
    const narrow = await callerOf({ url: server.url, model: 'm', concurrency: 3 });
    await Promise.all(range(9).map(() => ask(narrow)));
    expect(server.seen.mostOpen).toBe(3);
    const { caller } = await endpoint([completion('4')], { requestsPerMinute: 600 });
    const began = performance.now();
    await Promise.all(range(5).map(() => ask(caller)));
    expect(performance.now() - began).toBeGreaterThanOrEqual(400);
  });

  test.each([
    ['a 500', refusal(500, 'oops'), 'fault'],
    ['a page of HTML', { body: '<html>', headers: { 'content-type': 'text/html' } }, 'fault'],
    ['a reply that ends in an error', completion('ANSWER: 5', 'error'), 'fault'],
    ['an aborted reply', completion('ANSWER: 5', 'abort'), 'fault'],
    ['a reply that ends in an unknown way', completion('ANSWER: 5', 'insufficient_system_resource'), 'fault'],
    ['an error beside a reply', { body: { ...completion('5').body, error: { code: 502, message: 'lost' } } }, 'fault'],
    ["an error in a reply's choice", { body: { choices: [{ message: { content: '5' }, error: 'lost' }] } }, 'fault'],
    ['a reply at the end of the context', completion('The answer', 'model_length'), 'truncated'],
    ['reasoning that takes all the room', NO_ROOM, 'truncated'],
    ['a hang', { hang: 'before' }, 'timeout'],
    ['a hang in mid-reply', { hang: 'midway' }, 'timeout'],
    ['an empty reply', completion(' '), 'empty'],
    ['a null reply', completion(null), 'empty'],
    ['a cut-off reply', completion('The answer', 'length'), 'truncated'],
  ])('gets another try after %s, and if that stays, the call has no answer to score', async (_, failure, problem) => {
    const [once, always] = await Promise.all(
      [[failure, completion('4')], [failure]].map((replies) => endpoint(replies, { timeoutSeconds: 1 })),
    );
    const [recovered, failed] = await Promise.all([ask(once.caller), ask(always.caller)]);
    expect([recovered.text, recovered.problem]).toEqual(['4', undefined]);
    expect(failed.problem).toBe(problem);
  });

  test('has more room after a cut-off reply, whose tokens count, and which is scored only on request', async () => {
    const { caller, seen } = await endpoint([completion('4 4 4', 'length')]);
    expect(await ask(caller, true)).toEqual({ text: '4 4 4', tokens: 200 });
    expect(seen.requests.map(({ max_tokens }) => max_tokens)).toEqual([50, 200]);
  });

  test('may reject one prompt without failing the run', async () => {
    const { caller } = await endpoint([refusal(400, 'the context is too long')]);
    expect(await ask(caller)).toMatchObject({ problem: 'rejected', detail: 'HTTP 400 the context is too long' });
  });

  test('is asked in the way that a reasoning model wants, and only the default temperature gives way', async () => {
    const { url, seen } = await chatServer((body) => {
      const param = ['max_tokens', 'temperature'].find((name) => name in body);
      if (param) return refusal(400, 'no', {}, { code: 'unsupported_parameter', param });
      return body.max_completion_tokens < 200 ? NO_ROOM : completion('4');
    });
    const caller = await callerOf({ url, model: 'm' });
    expect(await caller.check(never())).toBeNull();
    const greetings = seen.requests.length;
    expect(await ask(caller)).toEqual({ text: '4', tokens: 150 });
    expect(seen.requests.slice(greetings).map((request) => request.max_completion_tokens)).toEqual([50, 200]);
    await expect(caller.check(never(), 0.7)).rejects.toThrow(/Take "temperature: 0.7" out of the config/);
    await expect(caller.ask({ ...REQUEST, temperature: 0.7 }, never())).rejects.toThrow(UserError);
  });

  test('keeps its temperature and its limit after an error that only mentions them', async () => {
    const echo = refusal(400, 'Bad prompt in {"temperature": 0, "max_tokens": 50}');
    const { caller, seen } = await endpoint([echo, echo, completion('4')]);
    expect([(await ask(caller)).problem, (await ask(caller)).text]).toEqual(['rejected', '4']);
    expect(seen.requests.at(-1)).toMatchObject({ temperature: 0, max_tokens: 50 });
  });

  test('gets only the token limit and the temperature of its body', async () => {
    const body = { max_completion_tokens: 4000, temperature: 0.6 };
    const { caller, seen } = await endpoint([completion('The', 'length')], { body });
    expect((await ask(caller)).problem).toBe('truncated');
    expect(seen.requests).toMatchObject([body]);
    expect(seen.requests[0]).not.toHaveProperty('max_tokens');
    expect(await caller.check(never())).toBe(0.6);
  });

  test.each(['/d?api-version=2024-10-21', '/d/chat/completions?api-version=2024-10-21'])(
    'keeps the query of the address %s, and gets the key as Azure wants it',
    async (end) => {
      const { url, seen } = await chatServer(() => completion('4'));
      await ask(await callerOf({ url: url + end, model: 'm', key: KEY }));
      expect(seen.requests).toMatchObject([
        { path: '/v1/d/chat/completions?api-version=2024-10-21', headers: { 'api-key': KEY } },
      ]);
    },
  );

  test('cannot pass its headers on to another server', async () => {
    const other = await chatServer(() => completion('4'));
    const { url } = await chatServer(() => ({ status: 307, headers: { location: other.url }, body: '' }));
    const caller = await callerOf({ url, model: 'm', headers: { 'x-api-key': KEY } });
    await expect(caller.check(never())).rejects.toThrow(/HTTP 307.*redirects/);
    expect(other.seen.requests).toEqual([]);
  });

  test.each([
    [refusal(401, `Incorrect key ${KEY}; see https://example.test/keys`), /HTTP 401.*"key"/],
    [refusal(404, 'no such model'), /no such model.*"model"/],
    [refusal(429, 'no credit', {}, { code: 'insufficient_quota' }), /Top up/],
  ])('that rejects everything is a mistake, told without its key or address', async (reply, message) => {
    const server = await chatServer(() => reply);
    const caller = await callerOf({ url: server.url, model: 'm', key: KEY });
    for (const error of await Promise.all(
      [caller.check(never()), ask(caller)].map((call) => call.catch((thrown) => thrown)),
    )) {
      expect(error).toBeInstanceOf(UserError);
      expect(error.message).toMatch(message);
      expect(error.message).not.toMatch(/secret-key|127\.0|https?:/);
    }
  });

  test('that repeats its key has it taken out of the reply', async () => {
    const { caller } = await endpoint([completion(`my key is ${KEY}`)]);
    expect((await ask(caller)).text).toBe('my key is [hidden]');
  });

  test('that fails every call is an outage, and no episode is written off', async () => {
    const server = await chatServer(() => refusal(503, 'loading'));
    const error = await ask(await callerOf({ url: server.url, model: 'm' })).catch((thrown) => thrown);
    expect(isOutage(error)).toBe(true);
  });

  test('is dropped at once when the run is paused', async () => {
    const { caller } = await endpoint([{ hang: 'before' }], { concurrency: 1 });
    const signal = AbortSignal.timeout(100);
    const endings = await Promise.allSettled(range(3).map(() => caller.ask(REQUEST, signal)));
    expect(endings.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'rejected']);
  });
});

test('an endpoint that is not there is a mistake at the start, and an outage later', async () => {
  const { caller, stop } = await endpoint([completion('4')], { retries: 0 });
  await stop();
  await expect(caller.check(never())).rejects.toThrow(/does not answer \(ECONNREFUSED\)\. Start its server/);
  expect(isOutage(await ask(caller).catch((thrown) => thrown))).toBe(true);
});

test.each([undefined, KEY])('an endpoint with the key %s gets nothing from the environment', async (key) => {
  for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID']) vi.stubEnv(`OPENAI_${name}`, 'other');
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'Authorization: Bearer other\nX-Gateway: other');
  const { caller, seen } = await endpoint([completion('4')], { key });
  await ask(caller);
  vi.unstubAllEnvs();
  const { authorization, ...rest } = seen.requests[0].headers;
  expect(authorization).toBe(key && `Bearer ${key}`);
  expect(Object.keys(rest).sort()).toEqual(['connection', 'content-length', 'content-type', 'host', 'user-agent']);
});

test('Retry-After may be seconds, a date or milliseconds', () => {
  const waitOf = (headers) => retryAfterMs(headers, Date.parse('2030-01-01T00:00:00Z'));
  const given = [
    { 'retry-after': '2' },
    { 'retry-after': 'Tue, 01 Jan 2030 00:00:05 GMT' },
    { 'retry-after-ms': '30' },
    { 'retry-after': 'soon' },
    {},
  ];
  expect(given.map(waitOf)).toEqual([2000, 5000, 30, undefined, undefined]);
});

describe.concurrent("a user's own agent", () => {
  test('as a command reads the request, and sees none of our secrets', async () => {
    const caller = await callerOf(
      { command: 'cat; echo "[$DATABASE_URL]"' },
      { ...process.env, DATABASE_URL: 'postgres://x' },
    );
    expect((await ask(caller)).text).toBe(`${JSON.stringify(REQUEST)}\n[]`);
  });

  test.each([
    ['grep -q OK && echo OK || exit 3', 'fault'],
    ['grep -q OK && echo OK || sleep 60', 'timeout'],
  ])('as the command %s has no answer to score', async (command, problem) => {
    expect((await ask(await callerOf({ command, retries: 0, timeoutSeconds: 1 }))).problem).toBe(problem);
  });

  test('as a module may count its tokens, throw, crash or never return', async () => {
    const module = written(
      `export default (messages, { maxTokens }) => {
        if (maxTokens === 1) throw new Error('cannot reach https://example.test/v1');
        if (maxTokens === 2) process.exit(1);
        while (maxTokens === 3);
        return { text: messages[0].content, tokens: 7 };
      };`,
      'mjs',
    );
    const caller = await callerOf({ module, retries: 0, timeoutSeconds: 3, concurrency: 2 });
    const answers = await Promise.all([1, 2, 3, 4].map((maxTokens) => caller.ask({ ...REQUEST, maxTokens }, never())));
    expect(answers).toMatchObject([
      { problem: 'fault', detail: 'cannot reach [hidden]' },
      { problem: 'fault' },
      { problem: 'timeout' },
      { text: 'What is 2 + 2?', tokens: 7 },
    ]);
  });

  test.each([
    [{ command: 'no-such-program' }, /not found.*"command"/],
    [{ module: 'missing.mjs' }, /is no file/],
    [{ module: written('export const x = 1;', 'mjs') }, /exports no function/],
  ])('that cannot run is a mistake', async (settings, message) => {
    await expect(callerOf(settings).then((caller) => caller.check(never()))).rejects.toThrow(message);
  });
});

test.each([
  [`it: {url: "http://127.0.0.1:1/v1", model: m, api_key: ${KEY}}`, /unknown key "api_key".*"keyVariable"/],
  [`it:\n  key: "${KEY}\n  model: [`, /not valid YAML at line/],
  ['it: {url: "127.0.0.1:1", model: m}', /bad "url"/],
  ['it: {url: "http://127.0.0.1:1/v1"}', /no "model"/],
  [`it: {model: m, key: ${KEY}}`, /exactly one of/],
  [`it: {url: "http://127.0.0.1:1/v1", model: m, keyVariable: ${KEY}}`, /a variable's name/],
  ['it: {url: "http://127.0.0.1:1/v1", model: m, keyVariable: AEB_TEST_UNSET}', /AEB_TEST_UNSET, which is not set/],
  ['its: {command: cat}', /no agent "it". Did you mean "its"/],
  ['', /lists no agents/],
])('a mistake in the file of agents is named, and no key with it: %s', async (text, message) => {
  const error = await AgentsFile.read(written(text))
    .then((agents) => agents.caller('it'))
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain(KEY);
});
