// Workflows without a version stand for an earlier release's. `npm run drill:upgrade` tries those of a real one.
import type { Client } from '@temporalio/client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { AebClient, startStack } from '../../client/index.js';
import { TASK_QUEUES, VERSION_MEMO } from '../../core/run/temporal-names.js';
import { setStatus } from '../../db/runs.js';
import { writeDemoSamples } from '../../drill/demo.js';
import { upgradeWorkflows } from '../../worker/upgrade.js';
import { until } from '../scenarios/faults.js';
import { DEMO, QUICK, useHome } from '../support/stack.js';

const home = useHome();
const client = new AebClient({ env: { ...home.env, AEB_LOCAL_WORKER: 'false' } });
afterAll(() => client.close());
const data = writeDemoSamples(home.folder, 'test', 200);
const source = { models: [DEMO.model], data, set: [...QUICK, 'search.generations=1', 'search.curveQueries=0'] };

let temporal: Client;
let night: string;
const restarted: unknown[] = [];
const hasStatus = (id: string, status: string) => until(async () => (await client.run(id).status()).status === status);

async function startOld(workflowId: string, input: object = {}, memo?: object) {
  await client.start({ id: workflowId, ...source });
  const options = { workflowId, taskQueue: TASK_QUEUES.evaluate, args: [input], memo, staticSummary: 'Old' };
  return temporal.workflow.start('run', { ...options, workflowIdConflictPolicy: 'TERMINATE_EXISTING' });
}

async function startOldNight(): Promise<string> {
  const set = [...source.set, `data.train=${writeDemoSamples(home.folder, 'train', 100)}`, 'harden.rounds=1'];
  await client.schedules.create({ name: 'shop', cron: '0 22 29 2 *', timezone: 'Asia/Tokyo', ...source, set });
  const schedule = temporal.schedule.getHandle('shop');
  await schedule.update((each) => ({ ...each, action: { ...each.action, workflowType: 'run', memo: undefined } }));
  await schedule.trigger('SKIP');
  return until(async () => (await schedule.describe()).info.runningActions[0]?.workflow.workflowId);
}

beforeAll(async () => {
  const services = await client.backend.services();
  temporal = services.temporal;
  const paused = await startOld('paused', { paused: true });
  await setStatus(services.db, 'paused', 'paused');
  await paused.signal('swapModel', { stored: 'any' });
  await (await startOld('resumed', { paused: true })).signal('resume');
  await setStatus(services.db, 'resumed', 'paused');
  await (await startOld('cancelled')).cancel();
  await startOld('ending');
  await setStatus(services.db, 'ending', 'failed');
  const later = await startOld('later', {}, { aebWorkflowVersion: VERSION_MEMO.aebWorkflowVersion + 1 });
  night = await startOldNight();
  await temporal.workflow.getHandle(night).signal('pause');

  const log = (_level, _message, { workflowId }) => void restarted.push(workflowId);
  await Promise.all([1, 2, 3].map(() => upgradeWorkflows(temporal, services.db, log)));
  await later.terminate();
  await startStack({ env: home.env });
});

test("workers that start at once restart each older workflow once, and leave a later release's alone", async () => {
  expect(restarted.sort()).toEqual(['cancelled', 'ending', 'paused', 'resumed', night]);
  const described = await temporal.workflow.getHandle('paused').describe();
  expect([described.memo, await described.staticSummary()]).toEqual([VERSION_MEMO, 'Old']);
});

test('a resume and a cancel that no worker had seen take effect', async () => {
  const { status, changes } = await client.run('resumed').wait();
  expect([status, changes.map(({ kind }) => kind)]).toEqual(['completed', ['resume']]);
  await hasStatus('cancelled', 'cancelled');
});

test('a paused run stays paused, with its swap', async () => {
  const run = client.run('paused');
  await run.setWeights({ novelty: 0.1 });
  const { status, changes } = await run.result();
  expect([status, changes.map(({ kind }) => kind)]).toEqual(['paused', ['weights']]);
  await run.cancel();
  await hasStatus('paused', 'cancelled');
  expect((await run.status()).notes).toEqual([{ level: 'warning', text: expect.stringContaining('not swapped in') }]);
});

test('a run that had recorded its end does no more work', async () => {
  expect(await temporal.workflow.getHandle('ending').result()).toMatchObject({ status: 'failed', generations: 0 });
});

test('the schedule starts the present workflow at its old times, and skips a night while the restarted one is open', async () => {
  await hasStatus(night, 'paused');
  expect(await client.schedules.get('shop')).toMatchObject({ nextRun: expect.stringMatching(/-02-29T13:00/) });
  const schedule = temporal.schedule.getHandle('shop');
  const { action, policies } = await schedule.describe();
  expect([action.workflowType, action.memo, policies.overlap]).toEqual(['nightly', VERSION_MEMO, 'SKIP']);
  await schedule.trigger('SKIP');
  const due = await until(async () => (await schedule.describe()).info.recentActions[1]?.action.workflow.workflowId);
  expect(await temporal.workflow.getHandle(due).result()).toEqual({ skipped: expect.stringContaining(night) });
  expect((await client.schedules.get('shop')).nights).toHaveLength(1);
});
