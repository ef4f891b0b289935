import { beforeAll, describe, expect, test } from 'vitest';
import type { RunResult } from '../../core/result/schema.js';
import { descendantsOf, IN_SHARDS, living, signalAll, startArgs, until, useScenario } from './faults.js';

const home = useScenario({ ...IN_SHARDS, AEB_PROCESSES: '2' });
const SETTINGS = ['search.minFidelity=0.6'];
const TRIALS = 'generation-plan/round-1/2';
const secondGeneration = (id: string) => home.workflow(`${id}/round-1/generation-2`);
const run = (id: string, ...more: string[]): Promise<RunResult> => home.json(startArgs(id, [...SETTINGS, ...more]));

let unbroken: RunResult;
beforeAll(async () => {
  unbroken = await run('unbroken');
  expect(unbroken.generations).toBe(3);
  expect(unbroken.challenges.length).toBeGreaterThan(0);
});

/** Starts a run and catches it in its second generation, with the later shard stored and the earlier one not. */
async function caughtMidway(id: string) {
  const breeding = await home.holdAt(TRIALS);
  const result = run(id);
  await breeding.reached();
  const hold = await home.holdAt('shard/round-1/*/0');
  await breeding.release();
  await hold.reached();
  const shards = async (): Promise<string[]> =>
    (await home.resultsOf(id)).flatMap((key) => /^shard\/.*\/(\d+)$/.exec(key)?.[1] ?? []);
  await until(async () => (await shards()).includes('1'));
  expect(await shards()).not.toContain('0');
  return { hold, result };
}

describe('a run ends as an unbroken one does, with no command to help it, after kill -9 of', () => {
  test('the worker, when a later shard is done and an earlier one is not', async () => {
    const worker = await home.pidOf('worker');
    const children = descendantsOf(worker);
    const { hold, result } = await caughtMidway('worker');
    process.kill(worker, 'SIGKILL');
    await hold.discard();
    await home.expectSameRun(await result, unbroken);
    expect(living([worker, ...children])).toEqual([]);
  });

  test('the compute processes, in the middle of their jobs', async () => {
    const worker = await home.pidOf('worker');
    const hold = await home.holdAt(TRIALS);
    const result = run('compute');
    await hold.reached();
    const processes = descendantsOf(worker, /compute-process/);
    signalAll(processes, 'SIGSTOP');
    await hold.release();
    await until(async () =>
      (await secondGeneration('compute').describe()).raw.pendingActivities?.some(
        ({ activityType, lastHeartbeatTime }) => activityType?.name === 'evaluateShard' && lastHeartbeatTime,
      ),
    );
    signalAll(processes, 'SIGKILL');
    await home.expectSameRun(await result, unbroken);
    expect(JSON.stringify(await secondGeneration('compute').fetchHistory())).toContain('compute process ended');
    expect(living([worker])).toEqual([worker]);
  });

  test.each(['temporal', 'postgres'] as const)('%s', async (service) => {
    const pid = await home.pidOf(service);
    const { hold, result } = await caughtMidway(service);
    signalAll([pid, ...descendantsOf(pid)], 'SIGKILL');
    await hold.release();
    await home.expectSameRun(await result, unbroken);
    expect(await home.pidOf(service)).not.toBe(pid);
  });
});

describe('a pause', () => {
  test('holds across down and up, and the resumed run ends as an unbroken one does', async () => {
    const hold = await home.holdAt(TRIALS);
    await home.json([...startArgs('paused', SETTINGS), '--detach']);
    const paused = await home.interrupt('pause', 'paused', hold);
    expect(paused).toMatchObject({ status: 'paused', generations: 1 });
    const results = await home.resultsOf('paused');
    await home.json(['down']);
    await home.json(['up']);

    // A whole other run shows that the new worker had the time to move this one.
    const other = await run('other-seed', 'seed=1');
    expect(other).toMatchObject({ status: 'completed', seed: 1 });
    expect(other.digest).not.toBe(unbroken.digest);
    expect(await home.json(['status', 'paused'])).toMatchObject({ status: 'paused', generations: 1 });
    expect(await home.resultsOf('paused')).toEqual(results);

    await home.json(['resume', 'paused']);
    await home.expectSameRun(await home.json(['wait', 'paused']), unbroken);
  });

  test('takes effect even if the worker dies before it has stopped its work', async () => {
    const worker = await home.pidOf('worker');
    const { hold, result } = await caughtMidway('paused-dead');
    await home.workflow('paused-dead').signal('pause');
    await home.cancelRequested('paused-dead');
    process.kill(worker, 'SIGKILL');
    await hold.discard();
    const [{ status }] = await until(async () => {
      const rows = await home.sql()`select status from aeb.runs where id = 'paused-dead' and status <> 'running'`;
      return rows.length > 0 ? rows : null;
    });
    expect(status).toBe('paused');
    await home.workflow('paused-dead').signal('resume');
    await home.expectSameRun(await result, unbroken);
  });
});

test.each([4, 1])(
  'two runs at once on %i compute processes, with no shards, give the same results again',
  async (processes) => {
    Object.assign(home.env, { AEB_PROCESSES: String(processes), AEB_STRETCH_SECONDS: '' });
    const worker = await home.pidOf('worker');
    for (const result of await Promise.all([run(`on-${processes}-a`), run(`on-${processes}-b`)])) {
      await home.expectSameRun(result, unbroken);
      expect(result.seed).toBe(0);
      await expect(secondGeneration(result.runId).describe()).rejects.toThrow(/not found/i);
    }
    expect(descendantsOf(worker, /compute-process/)).toHaveLength(processes);
  },
);

describe('small generations in one activity', () => {
  const STORED = 'stored/round-1/2';
  beforeAll(() => {
    home.env.AEB_STRETCH_SECONDS = '';
  });

  test('go on from the last stored generation when the write of later ones is lost', async () => {
    const hold = await home.holdAt(STORED);
    const result = run('lost-write');
    await hold.reached();
    expect(await home.json(['status', 'lost-write'])).toMatchObject({ generations: 1 });
    await hold.discard();
    await home.expectSameRun(await result, unbroken);
  });

  test('store nothing over a search that was changed meanwhile', async () => {
    const hold = await home.holdAt('stored/round-1/1');
    const result = run('overtaken');
    await hold.reached();
    // It waits for the held write, and so lands between that and the activity's next one.
    const injected = JSON.stringify([{ steps: [{ operator: 'jpeg', parameters: { quality: 17 } }] }]);
    const change = home.sql()`
      update aeb.searches set state = replace(state::text, '"injected":[]', ${`"injected":${injected}`})::json
      where run_id = 'overtaken'`.execute();
    await until(async () => (await home.lockWaits()) >= 2);
    await hold.release();
    await change;
    expect(await result).toMatchObject({ status: 'completed', generations: 3 });
    const rows = await home.sql()`select id from aeb.candidates where run_id = 'overtaken' and origin = 'injected'`;
    expect(rows).toHaveLength(1);
  });

  test('stop at a pause, and go on as unbroken ones do', async () => {
    await home.json([...startArgs('stopped', [...SETTINGS, 'search.generations=100000']), '--detach']);
    await until(async () => (await home.sql()`select from aeb.generations where run_id = 'stopped'`).length > 0);
    // The signal comes a second before a command would, and each generation until then is run twice.
    await home.workflow('stopped').signal('pause');
    const { generations } = await home.json(['pause', 'stopped']);
    await home.json(['budget', 'stopped', '--generations', String(generations + 2)]);
    await home.json(['resume', 'stopped']);
    const [resumed, whole] = await Promise.all([
      home.json(['wait', 'stopped']),
      run('whole', `search.generations=${generations + 2}`),
    ]);
    await home.expectSameRun(resumed, whole);
  });
});
