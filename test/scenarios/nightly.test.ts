import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { RunResult } from '../../core/result/schema.js';
import type { ScheduleState } from '../../core/run/state.js';
import type { Baseline } from '../../core/samples/target.js';
import { sha256 } from '../../core/util/hash.js';
import { ArtifactStore } from '../../db/artifacts.js';
import { asFlags, DEMO, QUICK } from '../support/stack.js';
import { until, useScenario } from './faults.js';
import { FORGETFUL_TRAINER, SMALL_RACE, writeFirstSamples } from './races.js';

// These tests are the life of one schedule, in order.

const home = useScenario();
const data = writeFirstSamples(home.folder, 1000);
const settings = asFlags([...QUICK, ...SMALL_RACE, 'search.confirmSamples=500']);
// The 29th of February, so that only `trigger` starts a night.
const LEAP_DAY = ['--cron', '0 22 29 2 *'];
const create = (...flags: string[]): string[] => [
  ...['schedule', 'create', '--id', 'shop', '--model', DEMO.model, '--data', data],
  ...settings,
  ...flags,
];
const schedule = (command: string, ...flags: string[]): Promise<ScheduleState> =>
  home.json(['schedule', command, 'shop', ...flags]);
const night = (env = {}): Promise<RunResult> => home.json(['schedule', 'trigger', 'shop'], env);

const calls: { runId: string }[] = [];
let answer = 200;
const webhook = createServer(async (request, response) => {
  calls.push((await readJson(request)) as { runId: string });
  response.writeHead(answer).end();
});
const heardOf = ({ runId }: RunResult) => until(() => calls.find((call) => call.runId === runId));
beforeAll(async () => {
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  home.env.AEB_WEBHOOK_URL = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}/secret`;
});
afterAll(() => void webhook.close());

async function splitsOf({ runId }: RunResult): Promise<boolean[]> {
  const [{ value }] = await home.sql()`select value from aeb.results where run_id = ${runId} and kind = 'originals'`;
  return (await new ArtifactStore(join(home.env.AEB_HOME, 'artifacts')).getJson<Baseline>(value[0])).heldOut;
}

test.each([
  [['--cron', 'every night'], /no five-field cron expression/],
  [['--cron', '61 2 * * *'], /no cron expression/],
  [['--cron', '0 2 30 2 *'], /ever comes due/],
  [['--cron', '0 22 * * 1#2'], /its weekday is "1#2"/],
  [['--cron', '0 2 1 * MON'], /both a day of the month and a weekday/],
  [['--timezone', 'Mars/Olympus'], /no time zone/],
  [['--timezone', '+01:00'], /no time zone/],
  [['--set', 'harden=false'], /Add "harden"/],
])('create refuses %j and keeps nothing', async (flags, message) => {
  expect(await home.aeb(create(...flags))).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(await home.sql()`select name from aeb.schedules`).toHaveLength(0);
});

test("a new schedule is due in its own time zone, with the user's model as champion", async () => {
  const created: ScheduleState = await home.json(create(...LEAP_DAY, '--timezone', 'asia/tokyo'));
  expect(created).toMatchObject({ state: 'active', timezone: 'Asia/Tokyo', champion: { version: 0 }, nights: [] });
  expect(created.nextRun).toMatch(/-02-29T13:00:00/);
  expect(await home.json(['schedule', 'list'])).toEqual([created]);
  expect(await home.aeb(create())).toMatchObject({ code: 2, stderr: expect.stringContaining('exists') });
});

let first: RunResult;

test('a night promotes a tougher model, and no other night starts meanwhile', async () => {
  const hold = await home.holdAt('prepared');
  const ended = night();
  await hold.reached();
  expect(await home.aeb(['schedule', 'trigger', 'shop'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('do not overlap'),
  });
  // Under the schedule's own policy, a trigger is treated like a night that comes due.
  const inTemporal = home.temporal().schedule.getHandle('shop');
  await inTemporal.trigger((await inTemporal.describe()).policies.overlap);
  await until(async () => (await inTemporal.describe()).info.numActionsSkippedOverlap === 1);
  await hold.release();

  first = await ended;
  const champion = { version: 1, file: first.models[1].file };
  expect(first.promotion).toMatchObject({ promoted: true, version: 1 });
  expect(first.verdict.summary.join(' ')).not.toMatch(/tougher/);
  expect(await schedule('champion')).toMatchObject({
    champion,
    history: [{ version: 0, file: first.models[0].file }, champion],
    nights: [{ runId: first.runId, promoted: true }],
  });
  expect(await heardOf(first)).toMatchObject({ schedule: 'shop', status: 'completed', outcome: 'promoted', champion });
});

test('the next night starts from the champion, the archive and new data, and refuses a worse model', async () => {
  writeFirstSamples(home.folder, 1400);
  const second = await night({ AEB_TRAINER: FORGETFUL_TRAINER });
  expect(second.models[0].sha256).toBe(first.models[1].sha256);
  expect(second.data?.samples).toBe(1400);
  expect((await splitsOf(second)).slice(0, 1000)).toEqual(await splitsOf(first));
  const [{ request }] = await home.sql()`select request from aeb.runs where id = ${second.runId}`;
  expect(request.inherited).toEqual(expect.arrayContaining(first.challenges.map(({ recipe }) => recipe)));
  const origins =
    await home.sql()`select origin from aeb.candidates where run_id = ${second.runId} and search = 'round-1'`;
  expect(origins).toContainEqual({ origin: 'inherited' });

  expect(second.promotion).toMatchObject({
    promoted: false,
    version: 1,
    reason: expect.stringContaining('the candidate is worse'),
  });
  expect(await heardOf(second)).toMatchObject({ outcome: 'refused', champion: { version: 1 } });
});

test('rollback goes back to the version that the champion replaced', async () => {
  const { champion } = await schedule('rollback');
  expect(champion.version).toBe(0);
  expect(sha256(readFileSync(champion.file))).toBe(sha256(readFileSync(DEMO.model)));
  for (const flags of [[], ['--to', '7']])
    expect(await home.aeb(['schedule', 'rollback', 'shop', ...flags])).toMatchObject({ code: 2 });

  writeFirstSamples(home.folder, 1000);
  const trainer = FORGETFUL_TRAINER.replace(DEMO.model, first.models[1].file);
  expect((await night({ AEB_TRAINER: trainer })).promotion).toMatchObject({ promoted: true, version: 2 });
  expect((await schedule('rollback')).champion.version).toBe(0);
  expect((await schedule('rollback', '--to', '1')).champion).toEqual({ version: 1, file: first.models[1].file });
});

let failed: RunResult;

test('a night that fails tells the webhook', async () => {
  rmSync(data);
  answer = 500;
  const { code, json } = await home.aeb(['schedule', 'trigger', 'shop', '--json']);
  failed = json;
  expect(code).toBe(2);
  expect(await heardOf(failed)).toMatchObject({
    outcome: 'failed',
    reason: expect.stringContaining(data),
    champion: { version: 1 },
  });
  writeFirstSamples(home.folder, 1000);
});

test('a schedule is paused, resumed and deleted, and made again with its champions', async () => {
  expect(await schedule('pause')).toMatchObject({ state: 'paused', nextRun: null });
  expect(await schedule('resume')).toMatchObject({ state: 'active', nextRun: expect.any(String) });
  expect(await schedule('delete')).toMatchObject({ state: 'deleted', champion: { version: 1 } });
  expect(await home.json(['schedule', 'list'])).toEqual([]);
  expect(await home.aeb(['schedule', 'trigger', 'shop'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('was deleted'),
  });
  expect(await home.json(create(...LEAP_DAY))).toMatchObject({ state: 'active', champion: { version: 1 } });
});

// Last, since the webhook's tries take 15 seconds.
test('a webhook that fails is noted without its address', async () => {
  await expect(home.workflow(failed.runId).result()).rejects.toThrow();
  const { stdout } = await home.aeb(['status', failed.runId]);
  expect(stdout).toContain('The webhook answered 500');
  expect(stdout).not.toContain('secret');
});
