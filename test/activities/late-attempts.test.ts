import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { asyncLocalStorage } from '@temporalio/activity';
import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { forRun } from '../../activities/attempt/index.js';
import { RunContext, type Services } from '../../activities/context.js';
import { onceInFolders } from '../../activities/round/training/folders.js';
import { commitChange } from '../../activities/run/changes/apply.js';
import { recordEnding, recordPause } from '../../activities/run/lifecycle.js';
import { Backend, type Services as ClientServices, withDeadline } from '../../client/backend.js';
import { changesOf } from '../../db/changes.js';
import { shortTransaction } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { getRun, insertRun, reopenRun } from '../../db/runs.js';
import { filesUnder } from '../../drill/home.js';
import { loadConfig } from '../../engine/config-file.js';
import { reviseRunConfig } from '../../worker/run-kinds.js';
import { DEMO, useHome } from '../support/stack.js';

// An attempt that Temporal has given up for lost, such as a frozen worker's, may go on at any later time.

const home = useHome({ AEB_LOCAL_WORKER: 'false' });
const backend = new Backend({ env: home.env });
let services: Services & ClientServices;
beforeAll(async () => {
  services = { ...(await backend.services()), store: await backend.store() };
});
afterAll(() => backend.close());

const attemptAt = async (id: string) =>
  new RunContext(services, await getRun(services.db, id), new AbortController().signal);
const statusOf = async (id: string) => (await getRun(services.db, id)).status;
const KEY = kinds.trainerCheck;

async function newRun(id: string): Promise<RunContext> {
  const config = await loadConfig({ models: [DEMO.model], data: DEMO.test });
  await insertRun(services.db, id, { config, models: [], inherited: [], collected: [] });
  return attemptAt(id);
}

test.each([
  ['changed', (id) => commitChange(services.db, id, 'change', { kind: 'budget', generations: 2 }, reviseRunConfig)],
  ['ended', async (id) => recordEnding(await attemptAt(id), 'cancelled')],
])('it stores nothing in a run that has %s since it began', async (id, overtake) => {
  const late = await newRun(id);
  await overtake(id);
  await expect(late.results.once(KEY, async () => ({ device: 'late' }))).rejects.toThrow(/has no result/);
  expect(await (await attemptAt(id)).results.once(KEY, async () => ({ device: 'present' }))).toEqual({
    device: 'present',
  });
});

test('it does not make a change a second time', async () => {
  await newRun('twice');
  const change = () => commitChange(services.db, 'twice', 'same', { kind: 'budget', generations: 2 }, reviseRunConfig);
  await Promise.all([change(), change(), change()]);
  expect((await getRun(services.db, 'twice')).revision).toBe(1);
});

test('it neither pauses a resumed run nor ends a retried one', async () => {
  const late = await newRun('undone');
  await recordPause(late, 'first', true);
  await recordPause(late, 'second', false);
  await recordPause(late, 'first', true);
  expect(await statusOf('undone')).toBe('running');
  await recordEnding(late, 'cancelled');
  await reopenRun(services.db, 'undone');
  await recordEnding(late, 'cancelled');
  expect(await statusOf('undone')).toBe('running');
  expect((await changesOf(services.db, 'undone')).map(({ kind }) => kind)).toEqual(['pause', 'resume', 'cancel']);
});

test('one that finishes a training first does not fail its successor, and each has an output of its own', async () => {
  const context = await newRun('rivals');
  await onceInFolders(context, KEY, 'training', async (successor) => {
    await onceInFolders(context, KEY, 'training', async (late) => {
      expect([late.checkpoints === successor.checkpoints, late.own === successor.own]).toEqual([true, false]);
      return { device: 'late' };
    });
    writeFileSync(join(successor.own, 'model.onnx'), 'into a folder that is gone');
    return { device: 'successor' };
  });
  expect(await context.results.get(KEY)).toEqual({ device: 'late' });
});

test('a failed training leaves only its checkpoints, and not even those once the run is over', async () => {
  const context = await newRun('outlived');
  let checkpoint = '';
  const fail = () =>
    onceInFolders(context, KEY, 'training', async ({ own, checkpoints }) => {
      checkpoint = join(checkpoints, 'checkpoint.pt');
      for (const file of [checkpoint, join(own, 'job.json')]) writeFileSync(file, '');
      throw new Error('killed');
    });
  await expect(fail()).rejects.toThrow('killed');
  expect(filesUnder(dirname(checkpoint))).toEqual([checkpoint]);
  await recordEnding(context, 'cancelled');
  await expect(fail()).rejects.toThrow('killed');
  expect(existsSync(dirname(checkpoint))).toBe(false);
});

test("its transaction is under Postgres's time limits, and other work on that connection is not", async () => {
  const limits = async (db) => [
    ...(await db.execute(sql`
      select current_setting('idle_in_transaction_session_timeout') as idle, current_setting('transaction_timeout') as all`)),
  ];
  expect(await shortTransaction(services.db, limits)).toEqual([{ idle: '10s', all: '1min' }]);
  expect(await limits(services.db)).toEqual([{ idle: '0', all: '0' }]);
});

test('a task that has lain in a socket is begun only while Temporal still wants it', async () => {
  await newRun('delivered');
  const { temporal } = services;
  const { workflowService } = temporal;
  const queue = { namespace: 'default', taskQueue: { name: 'by-hand' } };
  const workflow = await temporal.workflow.start('any', { workflowId: 'delivered', taskQueue: 'by-hand' });
  const activity = { activityId: '1', activityType: { name: 'any' }, startToCloseTimeout: { seconds: 600 }, ...queue };
  await workflowService.respondWorkflowTaskCompleted({
    namespace: 'default',
    taskToken: (await withDeadline(services, () => workflowService.pollWorkflowTaskQueue(queue))).taskToken,
    commands: [{ commandType: 1, scheduleActivityTaskCommandAttributes: activity }],
  });
  const { taskToken } = await withDeadline(services, () => workflowService.pollActivityTaskQueue(queue));
  const task = {
    client: temporal,
    info: { taskToken, currentAttemptScheduledTimestampMs: Date.now() - 60_000 },
    cancelled: new Promise(() => {}),
    cancellationSignal: new AbortController().signal,
    heartbeat() {},
  };
  const begin = () => asyncLocalStorage.run(task, () => forRun(services, async () => 'begun')('delivered'));
  expect(await begin()).toBe('begun');
  await workflow.terminate();
  await expect(begin()).rejects.toThrow(/does not confirm/);
});
