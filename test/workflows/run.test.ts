// The workflows on a real Temporal, with activities that only note their calls.
import { ApplicationFailure, Context } from '@temporalio/activity';
import { Client, type WorkflowHandle } from '@temporalio/client';
import { DefaultLogger, makeTelemetryFilterString, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { FAILURE_TYPES, TASK_QUEUES, VERSION_MEMO } from '../../core/run/temporal-names.js';
import { repoPath } from '../support/stack.js';
import { startTemporal } from '../support/temporal.js';

const LONG_HISTORY = 50;
const BEAT_MS = 200;
// The tests run at once, so each may take as long as all.
vi.setConfig({ testTimeout: 300_000 });

/** What the activities of one run know and note. A call such as `train hardened 1` that is in `holds` waits for its cancel. */
class FakeRun {
  readonly calls: string[] = [];
  readonly holds = new Set<string>();
  readonly generationOf: Record<string, number> = {};
  readonly swapOf: Record<number, { id: string; model: unknown } | null> = {};
  undecided = false;
  handle: WorkflowHandle;

  constructor(readonly settings: { rounds?: number; generations?: number; shards?: number; plan?: object }) {}

  count = (call: string): number => this.calls.filter((each) => each === call).length;
  reached = (call: string, times = 1) =>
    vi.waitFor(() => expect(this.count(call)).toBeGreaterThanOrEqual(times), { timeout: 250_000, interval: 50 });

  position(search: string, more = 0) {
    const generation = (this.generationOf[search] ?? 0) + more;
    this.generationOf[search] = generation;
    const finished = generation >= (this.settings.generations ?? 1);
    return { search, generation, finished, bestFlipRate: more ? 0.5 : null, shards: this.settings.shards ?? 0 };
  }
}

const runs = new Map<string, FakeRun>();
const ANSWERS = {
  prepareRun: ({ settings: { rounds, plan } }) => ({
    ...{ model: 'model', searchAttributes: false, review: false, perSample: false, control: false, evaluation: false },
    harden: rounds ? { controls: [] } : null,
    ...plan,
  }),
  beginRound(run, round, swap) {
    if (!(round in run.swapOf)) run.swapOf[round] = round > 1 ? swap : null;
    return { ...run.position(`round-${round}`), swapId: run.swapOf[round]?.id ?? null };
  },
  beginFreshSearch: (run, model) => run.position(`fresh-${model}`),
  evolve: (run, search) => run.position(search, 1),
  selectGeneration: (run, search) => run.position(search, 1),
  chooseFinalists: () => 1,
  reviewWait: (run) => (run.undecided ? 3_600_000 : 0),
  decideStop: (run, round) => (round > run.settings.rounds ? 'rounds' : null),
  judgeRound: () => ({ kept: true, cleanDrop: 0.01 }),
  planEvaluation: () => ({ models: 2, cases: [] }),
  chooseModel: () => ({ arm: 'evolved' }),
  concludeEvaluation: () => [{ group: 'original', flipRate: 0.4 }],
  signOff: () => ({ curves: 3 }),
  applyChange(_run, _id, { kind }) {
    if (kind === 'inject') throw ApplicationFailure.nonRetryable('Refused.', FAILURE_TYPES.user);
    return 'Done.';
  },
  recordEnding: (_run, status) => ({ status }),
};
const SILENT =
  'checkTrainer train measureRoundMatrix confirmFinalist evaluateShard evaluateModel recordPause warn'.split(' ');

function fake(name: string) {
  return async (runId: string, ...args: unknown[]) => {
    const run = runs.get(runId) as FakeRun;
    const shown = name === 'recordPause' ? args.slice(1) : args.filter((each) => typeof each !== 'object');
    const call = [name, ...shown, ...(name === 'evolve' ? [run.generationOf[String(args[0])] + 1] : [])].join(' ');
    run.calls.push(call);
    while (run.holds.has(call)) {
      Context.current().heartbeat();
      await Context.current().sleep(BEAT_MS);
    }
    return ANSWERS[name]?.(run, ...args);
  };
}

let temporal: Client;
let stop: () => Promise<unknown>;
beforeAll(async () => {
  const filter = makeTelemetryFilterString({ core: 'ERROR' });
  Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter } } });
  const server = await startTemporal(LONG_HISTORY);
  stop = server.stop;
  const connection = await NativeConnection.connect({ address: server.address });
  temporal = new Client({ connection });
  const activities = Object.fromEntries([...Object.keys(ANSWERS), ...SILENT].map((name) => [name, fake(name)]));
  const workflowBundle = { codePath: repoPath('dist', 'workflow-bundle.js') };
  const workers = await Promise.all(
    Object.values(TASK_QUEUES).map((taskQueue) =>
      Worker.create({
        ...{ connection, taskQueue, activities, maxHeartbeatThrottleInterval: BEAT_MS },
        ...(taskQueue === TASK_QUEUES.evaluate && { workflowBundle }),
      }),
    ),
  );
  const running = Promise.all(workers.map((worker) => worker.run()));
  stop = () => {
    for (const worker of workers) worker.shutdown();
    return running.then(() => connection.close()).finally(server.stop);
  };
});
afterAll(() => stop?.());

async function start(workflowId: string, settings: FakeRun['settings'], ...holds: string[]): Promise<FakeRun> {
  const run = new FakeRun(settings);
  for (const hold of holds) run.holds.add(hold);
  runs.set(workflowId, run);
  const options = { workflowId, taskQueue: TASK_QUEUES.evaluate, args: [{}], memo: VERSION_MEMO };
  await temporal.workflow.start('run', options);
  run.handle = temporal.workflow.getHandle(workflowId);
  return run;
}

/** Does `act` while the run is paused in the held call, and lets the run go on. */
async function pausedAt(run: FakeRun, call: string, act = async () => {}): Promise<void> {
  await run.reached(call);
  const pauses = run.count('recordPause true');
  await run.handle.signal('pause');
  await run.reached('recordPause true', pauses + 1);
  await act();
  run.holds.delete(call);
  await run.handle.signal('resume');
}

const change = (run: FakeRun, value: object) => run.handle.executeUpdate('change', { args: [value] });
const resultOf = (id: string) => temporal.workflow.getHandle(id).result();
async function wasContinued(id: string): Promise<boolean> {
  const { events } = await temporal.workflow.getHandle(id).fetchHistory();
  return Boolean(events?.[0].workflowExecutionStartedEventAttributes?.continuedExecutionRunId);
}

test.concurrent('a run is a tree of rounds, searches, large generations and an evaluation, each with its result', async () => {
  const run = await start('tree', { rounds: 1, shards: 2, plan: { evaluation: true } });
  expect(await run.handle.result()).toEqual({ status: 'completed' });
  const search = { generations: 1, bestFlipRate: 0.5, finalists: 1 };
  expect(await resultOf('tree/round-1')).toEqual({ search, retraining: { kept: true, cleanDrop: 0.01 } });
  expect(await resultOf('tree/round-2')).toEqual({ search, stop: 'rounds' });
  expect(await resultOf('tree/evaluation')).toMatchObject({ curves: 3, freshFlipRates: [{ flipRate: 0.4 }] });
  const parents = {
    'tree/round-1': 'tree',
    'tree/round-1/search': 'tree/round-1',
    'tree/round-1/generation-1': 'tree/round-1/search',
    'tree/evaluation': 'tree',
    'tree/fresh-1/search': 'tree/evaluation',
  };
  for (const [id, parent] of Object.entries(parents)) {
    const described = await temporal.workflow.getHandle(id).describe();
    expect([described.parentExecution?.workflowId, await described.staticSummary()]).toEqual([
      parent,
      expect.any(String),
    ]);
  }
});

test.concurrent('a pause repeats no finished search, and a change only those that it can undo', async () => {
  const holds = ['train hardened 1', 'evolve fresh-1 1', 'signOff'];
  const run = await start('paused', { rounds: 1, plan: { evaluation: true } }, ...holds);
  const searches = () => ['round-1', 'round-2', 'fresh-0'].map((name) => run.count(`chooseFinalists ${name}`));
  await pausedAt(run, holds[0], () => change(run, { kind: 'weights', novelty: 0.1 }));
  const recipe = { steps: [{ operator: 'jpeg', parameters: {} }] };
  await pausedAt(run, holds[1], () => expect(change(run, { kind: 'inject', recipe })).rejects.toThrow());
  await run.reached(holds[2]);
  expect(searches()).toEqual([1, 1, 1]);

  await change(run, { kind: 'extend', generations: 1 });
  run.holds.clear();
  await run.handle.result();
  expect(searches()).toEqual([1, 2, 2]);
  expect([run.count('prepareRun'), run.count('judgeRound 1')]).toEqual([1, 1]);
});

test.concurrent('a new target makes the run prepare again', async () => {
  const run = await start('target', {}, 'evolve round-1 1');
  await pausedAt(run, 'evolve round-1 1', () => change(run, { kind: 'target', model: { path: 'other.onnx' } }));
  await run.handle.result();
  expect(run.count('prepareRun')).toBe(2);
});

test.concurrent('a long search continues as new, and a pause and a cancel still reach it', async () => {
  const run = await start('long', { generations: 16 }, 'evolve round-1 7', 'evolve round-1 14');
  await run.reached('evolve round-1 7');
  expect(await wasContinued('long/round-1/search')).toBe(true);
  await pausedAt(run, 'evolve round-1 7');
  await run.reached('evolve round-1 14');
  await run.handle.cancel();
  await expect(run.handle.result()).rejects.toThrow(/cancelled/);
  expect(run.calls.at(-1)).toBe('recordEnding cancelled');
  expect(run.generationOf['round-1']).toBe(13);
});

test.concurrent('a run of many rounds continues as new, and keeps its version, its pause and a swap', async () => {
  const run = await start('rounds', { rounds: 4 }, 'train hardened 3');
  await pausedAt(run, 'train hardened 3', async () => {
    await run.handle.signal('swapModel', 'mine');
    // Enough to fill a history, so that the resumed run ends it before the next round.
    for (let i = 0; i < LONG_HISTORY / 10; i++) await change(run, { kind: 'weights', novelty: 0.1 });
  });
  await run.handle.result();
  expect(await wasContinued('rounds')).toBe(true);
  expect((await run.handle.describe()).memo).toEqual(VERSION_MEMO);
  expect(Object.values(run.swapOf).map((swap) => swap?.model)).toEqual([...Array(3), 'mine', undefined]);
  expect(run.calls.filter((call) => call.startsWith('chooseFinalists'))).toHaveLength(5);
  expect(run.calls.filter((call) => /^(warn|recordPause)/.test(call))).toEqual([
    'recordPause true',
    'recordPause false',
  ]);
});

test.concurrent('a review that is sent to the run wakes its round', async () => {
  const run = await start('review', { plan: { review: true } }, 'prepareRun');
  run.undecided = true;
  run.holds.clear();
  await run.reached('reviewWait 1');
  run.undecided = false;
  await change(run, { kind: 'review', challenge: 'any', decision: 'accept' });
  expect(await run.handle.result()).toEqual({ status: 'completed' });
  expect(run.count('chooseFinalists round-1')).toBe(1);
});

test.concurrent('signals that come before any worker has seen the run count in their order', async () => {
  const run = new FakeRun({});
  runs.set('early', run);
  const options = { workflowId: 'early', taskQueue: TASK_QUEUES.evaluate, startDelay: 1500 };
  const handle = await temporal.workflow.start('run', options);
  for (const signal of ['resume', 'pause']) await handle.signal(signal);
  await run.reached('recordPause true');
  expect(run.calls).toEqual(['recordPause true']);
});

test.concurrent('a child waits for an earlier one with its id to end', async () => {
  const earlier = await temporal.workflow.start('round', { workflowId: 'again/round-1', taskQueue: 'unserved' });
  const run = await start('again', {});
  const isRefused = (event) => event.startChildWorkflowExecutionFailedEventAttributes;
  await vi.waitUntil(async () => (await run.handle.fetchHistory()).events?.some(isRefused), {
    timeout: 250_000,
    interval: 200,
  });
  await earlier.terminate();
  expect(await run.handle.result()).toEqual({ status: 'completed' });
});
