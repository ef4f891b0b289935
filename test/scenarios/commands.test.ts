import { renameSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { type RunResult, resultSchema } from '../../core/result/schema.js';
import { filesUnder } from '../../drill/home.js';
import { DEMO } from '../support/stack.js';
import { descendantsOf, FEW_SAMPLES, IN_SHARDS, living, startArgs, until, useScenario } from './faults.js';

// Any use of Python would fail these runs.
const home = useScenario({ ...IN_SHARDS, AEB_PYTHON: '/no/such/python' });
const SETTINGS = ['search.minFidelity=0.6'];
const MIDWAY = 'generation-plan/round-1/2';

let unbroken: RunResult;
beforeAll(async () => {
  unbroken = await home.json(startArgs('unbroken', SETTINGS));
});

async function heldRun(id: string) {
  const hold = await home.holdAt(MIDWAY);
  expect(await home.json([...startArgs(id, SETTINGS), '--detach'])).toEqual({ runId: id, status: 'running' });
  await hold.reached();
  return hold;
}

test('start-run, wait, watch and result print the same document', async () => {
  resultSchema.parse(unbroken);
  for (const command of ['wait', 'watch', 'result']) expect(await home.json([command, 'unbroken'])).toEqual(unbroken);
  const { stdout } = await home.aeb(['result', 'unbroken']);
  expect(stdout).toContain(`1. ${unbroken.challenges[0].description}`);
  expect(stdout).toMatch(/flips [\d.]+% \([\d.]+ to [\d.]+\)/);
});

test('Ctrl-C detaches, and the run goes on for status, list and watch to see', async () => {
  const hold = await home.holdAt(MIDWAY);
  const started = home.start(startArgs('detached', SETTINGS));
  await hold.reached();
  await until(() => started.seen.stderr.includes('search ['));
  started.child.kill('SIGINT');
  expect(await started.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('aeb watch detached') });

  const { stdout } = await home.aeb(['status', 'detached']);
  expect(stdout).toMatch(/is running, with 1 generation.*\nsearch \[#+\.+\] +best [\d.]+% +[\d,]+ queries\/s .* left/);
  expect(await home.json(['list', '--limit', '1'])).toMatchObject([{ runId: 'detached', status: 'running' }]);
  const watching = home.start(['watch', 'detached', '--json']);
  await until(() => watching.seen.stderr.includes('generation 1'));
  await hold.release();
  await home.expectSameRun((await watching.ended).json, unbroken);
});

test('a cancelled run keeps what it has, exits with 1, and can be retried', async () => {
  const hold = await heldRun('cancelled');
  expect(await home.interrupt('cancel', 'cancelled', hold)).toMatchObject({ status: 'cancelled' });
  expect(await home.aeb(['wait', 'cancelled', '--json'])).toMatchObject({
    code: 1,
    json: { status: 'cancelled', generations: 1 },
  });
  await home.expectSameRun(await home.json(['retry', 'cancelled']), unbroken);
});

test('a run whose workflow is terminated shows as failed, and can be retried', async () => {
  const hold = await heldRun('terminated');
  await home.workflow('terminated').terminate();
  await hold.release();
  const { code, stderr } = await home.aeb(['wait', 'terminated']);
  expect(code).toBe(1);
  expect(stderr).toMatch(/terminated.*aeb retry terminated/);
  await home.expectSameRun(await home.json(['retry', 'terminated']), unbroken);
});

test("Temporal's UI shows what a run was given and what it found", async () => {
  const workflow = home.workflow('unbroken');
  const [{ description, flipRate }] = unbroken.challenges;
  expect(await workflow.result()).toMatchObject({
    queries: unbroken.queries,
    firstChallenge: { description, flipRate },
  });
  const [input] =
    (await workflow.fetchHistory()).events?.[0].workflowExecutionStartedEventAttributes?.input?.payloads ?? [];
  expect(JSON.parse(String(input.data)).about).toMatchObject({ models: ['fashion-mnist'], search: { generations: 3 } });
});

describe('damaged artifacts', () => {
  const cutAll = (): void => {
    for (const file of filesUnder(join(home.env.AEB_HOME, 'artifacts', 'blobs'))) truncateSync(file, 10);
  };

  test('are made again under a running run, and for the result of one that has ended', async () => {
    const hold = await heldRun('mended');
    cutAll();
    await hold.release();
    const result: RunResult = await home.json(['wait', 'mended']);
    await home.expectSameRun(result, unbroken);
    expect(result.notes).toContainEqual({ level: 'warning', text: expect.stringContaining('has been made again') });
    cutAll();
    expect(await home.json(['result', 'unbroken'])).toEqual(unbroken);
  });

  test('fail a run whose data is gone too, which is retried from its last good step once that is back', async () => {
    const hold = await heldRun('failed');
    const firstGeneration = () => home.workflow('failed/round-1/generation-1').describe();
    const before = await firstGeneration();
    const [data, away] = [join(home.folder, FEW_SAMPLES), join(home.folder, 'away')];
    renameSync(data, away);
    cutAll();
    await hold.release();
    await expect(home.workflow('failed').result()).rejects.toThrow();
    expect(await home.json(['status', 'failed'])).toMatchObject({
      status: 'failed',
      generations: 1,
      error: { message: expect.stringMatching(/missing or damaged.*aeb repair/) },
    });
    expect(await home.aeb(['repair', 'failed'])).toMatchObject({ code: 1, stdout: expect.stringContaining('backup') });

    renameSync(away, data);
    await home.expectSameRun(await home.json(['retry', 'failed']), unbroken);
    expect((await firstGeneration()).runId).toBe(before.runId);
  });
});

test.each([
  [['status', 'nothing'], /no run "nothing".*aeb list/],
  [['pause', 'unbroken'], /is completed, so it cannot be paused/],
  [['retry', 'unbroken'], /Only a failed or cancelled run/],
  [['swap', 'unbroken', '--model', DEMO.model], /no "harden" section/],
  [startArgs('unbroken'), /"unbroken" is taken/],
])('mistake %#: one message and exit code 2', async (args, message) => {
  const { code, stderr, json } = await home.aeb([...args, '--json']);
  expect(code).toBe(2);
  expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(message)]);
  expect(json.error.isUserError).toBe(true);
});

test('the random control and the final evaluation need neither harden nor Python', async () => {
  const evaluation = ['evaluation.samples=10', 'evaluation.attackSamples=4', 'evaluation.attackQueries=10'];
  const result: RunResult = await home.json(
    startArgs('evaluated', [...SETTINGS, 'search.control=true', ...evaluation]),
  );
  expect(result.challenges).toEqual(unbroken.challenges);
  expect(result.control?.queries).toBeLessThanOrEqual(result.queries);
  expect(result.control?.queries).toBeGreaterThan(0.8 * result.queries);
  expect(result.control?.difference?.value).toBeCloseTo(
    result.challenges[0].flipRate - Number(result.control?.challenge?.flipRate),
  );
  expect(result).toMatchObject({ rounds: [], comparisons: [], models: [{ group: 'original' }] });
  const [{ freshFlipRate, corruptionAccuracy, evaluation: figures }] = result.models;
  expect(freshFlipRate).toBeGreaterThan(0);
  const main = figures?.corruptions?.cases.filter((each) => each.main).flatMap(({ accuracy }) => accuracy) ?? [];
  expect(main).toHaveLength(15 * 5);
  expect(corruptionAccuracy).toBeCloseTo(main.reduce((a, b) => a + b) / main.length);
  expect(figures?.attack?.accuracy?.total).toBe(4);
});

test('doctor names a bad setting, and down leaves no process of those that up names', async () => {
  const { code, stdout } = await home.aeb(['doctor']);
  expect(code).toBe(1);
  expect(stdout).toMatch(/FAIL .*AEB_PYTHON/);
  const { services } = await home.json(['up'], { AEB_PYTHON: '' });
  expect(await home.json(['doctor'], { AEB_PYTHON: '' })).toMatchObject({ ok: true });

  const pids: number[] = ['temporal', 'postgres', 'worker'].map((name) => services[name].pid);
  expect(living(pids)).toHaveLength(3);
  const children = pids.flatMap((pid) => descendantsOf(pid));
  await home.json(['down']);
  expect(living(pids)).toEqual([]);
  await until(() => living(children).length === 0);
});
