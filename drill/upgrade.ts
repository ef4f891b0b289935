// `npm run drill:upgrade -- OLD_BUILD`: makes a home with an earlier build, leaves work open in it, and opens it with this one.
import { deepStrictEqual, ok } from 'node:assert';
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import type { RunResult } from '../client/index.js';
import { inspectStack } from '../client/stack/index.js';
import { waitUntil } from '../client/stack/processes.js';
import type { RunState, ScheduleState } from '../core/run/state.js';
import { range } from '../core/util/arrays.js';
import { Random } from '../core/util/random.js';
import { packagePath } from '../system/package.js';
import { demoPath, writeDemoSamples } from './demo.js';
import { neutralEnv } from './environment.js';

const PATIENCE_MS = 900_000;
const NO_WORKER = { AEB_LOCAL_WORKER: 'false' };
/** So that only `trigger` starts a night. */
const LEAP_DAY = '0 22 29 2 *';

if (!process.argv[2]) throw new Error('Name the folder of an earlier build: npm run drill:upgrade -- OLD_BUILD');
const folder = mkdtempSync(join(tmpdir(), 'aeb-upgrade-'));
const env = { ...neutralEnv(), AEB_HOME: join(folder, 'home'), AEB_PROCESSES: '1' };

type Command = <T>(args: string | string[], more?: NodeJS.ProcessEnv, signal?: AbortSignal) => Promise<T>;

function commandOf(build: string): Command {
  return async (args, more, signal) => {
    const line = [join(build, 'dist', 'client', 'bin.js'), ...(Array.isArray(args) ? args : args.split(' ')), '--json'];
    const options = { cwd: folder, env: { ...env, ...more }, maxBuffer: 2 ** 28, timeout: PATIENCE_MS, signal };
    return JSON.parse((await promisify(execFile)(process.execPath, line, options)).stdout);
  };
}
const [old, present] = [commandOf(resolve(process.argv[2])), commandOf(packagePath())];

function writeInputs(): void {
  const others = ['geometry', 'photometric', 'colour', 'blur', 'weather', 'occlusion', 'digital', 'pattern'];
  const plain = {
    models: [{ path: demoPath('model.onnx') }],
    data: { test: writeDemoSamples(folder, 'test', 1000), train: demoPath('train-images-idx3-ubyte.gz') },
    // Noise alone, which the model learns to bear quickly enough for a promotion.
    search: { generations: 3, population: 8, finalists: 2, finalistSamples: 60, minFidelity: 0.5, exclude: others },
  };
  const random = new Random(1);
  const scores = range(12).map((model) => [
    `m${model}`,
    ...range(20).map(() => Number(random.chance(0.2 + model / 20))),
  ]);
  const files = {
    'plain.yaml': plain,
    'harden.yaml': {
      ...plain,
      harden: { rounds: 1, epochsPerRound: 1, controls: [], maxCleanDrop: 0.05 },
      evaluation: { corruptions: false, attackSamples: 0 },
    },
    'agents.yaml': {
      domain: 'agent',
      models: ['scripted:learner:0.3', 'scripted:oracle'],
      tasks: { families: ['reasoning'], survey: 8, checks: 2 },
      search: { generations: 60, population: 3, firstSamples: 6, maxSamples: 12, finalists: 2, confirmSamples: 8 },
      harden: { rounds: 1 },
    },
  };
  for (const [name, config] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(config));
  writeFileSync(join(folder, 'scores.csv'), [['model', ...range(20).map((item) => `q${item}`)], ...scores].join('\n'));
}

async function withTemporal<T>(call: (temporal: Client) => Promise<T>): Promise<T> {
  await old('list', NO_WORKER);
  const address = (await inspectStack({ env })).services.temporal.address as string;
  const connection = await Connection.connect({ address });
  return call(new Client({ connection })).finally(() => connection.close());
}

async function searching(id: string): Promise<void> {
  ok(await waitUntil(async () => (await old<RunState>(`status ${id}`)).generations > 0, PATIENCE_MS));
}

/** Starts a run, and pauses it in its first round. */
async function startPaused(id: string, config: string): Promise<void> {
  await old(`start-run ${config} --id ${id} --detach`);
  await searching(id);
  deepStrictEqual((await old<RunState>(`pause ${id}`)).status, 'paused');
}

async function startSwapped(id: string): Promise<void> {
  await startPaused(id, 'harden.yaml');
  await old(['swap', id, '--model', demoPath('model.onnx')]);
}

/** What the old build gives when nothing comes between. */
async function unbrokenResults(): Promise<Record<'finished' | 'hardening' | 'agents' | 'night', RunResult>> {
  const finished = await old<RunResult>('start-run plain.yaml --id finished');
  await startSwapped('hardening-unbroken');
  await old('resume hardening-unbroken');
  const hardening = await old<RunResult>('wait hardening-unbroken');
  const agents = await old<RunResult>('start-run agents.yaml --id agents-unbroken');
  for (const name of ['unbroken', 'shop']) {
    await old(['schedule', 'create', 'harden.yaml', '--id', name, '--timezone', 'UTC', '--cron', LEAP_DAY]);
    await old(`schedule trigger ${name}`);
  }
  return { finished, hardening, agents, night: await old<RunResult>('schedule trigger unbroken') };
}

/** Returns the id of the night that is under way. */
async function leaveWorkOpen(): Promise<string> {
  await startSwapped('hardening');
  await startPaused('agents', 'agents.yaml');
  const { runId: night } = await old<RunState>('schedule trigger shop --detach');
  await searching(night);
  await old('down');

  const stop = new AbortController();
  await withTemporal(async (temporal) => {
    // No worker of the old build sees this signal, or the compression.
    await temporal.workflow.getHandle('agents').signal('resume');
    const compressing = old('pool compress --size 4', NO_WORKER, stop.signal).catch(() => {});
    ok(
      await waitUntil(async () => (await temporal.workflow.count('WorkflowType = "compress"')).count > 0, PATIENCE_MS),
    );
    stop.abort();
    await compressing;
  });
  for (const id of ['hardening', 'agents', night])
    deepStrictEqual((await old<RunState>(`status ${id}`, NO_WORKER)).endedAt, null, `${id} ended too soon.`);
  await old('down');
  return night;
}

function expectSame(what: string, result: RunResult, unbroken: RunResult): void {
  // A release whose models name no arm trained in another way, so only what comes before the training can be the same.
  const hasSameMethod = unbroken.models.every(({ group, arm }) => group === 'original' || arm);
  const essentialsOf = ({ status, promotion, challenges, models, ...rest }: RunResult): unknown[] => [
    [status, promotion?.promoted, hasSameMethod && [rest.digest, rest.generations, rest.queries]],
    hasSameMethod && rest.rounds.map((round) => round.challenges.map(({ id, flipRate }) => [id, flipRate])),
    challenges.map(({ id, flipRate }) => [id, flipRate]),
    models.map(({ sha256 }, place) => (hasSameMethod || place === 0) && sha256),
  ];
  deepStrictEqual(essentialsOf(result), essentialsOf(unbroken));
  console.log(`${what} has the unbroken one's challenges${result.digest === unbroken.digest ? ' and digest' : ''}.`);
}

try {
  writeInputs();
  await old('pool add scores.csv');
  const unbroken = await unbrokenResults();
  const { ranking } = await old<{ ranking: unknown }>('pool rank');
  const { history } = await old<ScheduleState>('schedule champion shop');
  const night = await leaveWorkOpen();
  console.log(`The old build has left its home in ${folder}, with the champion ${history.at(-1)?.version}.`);

  const compression = present<{ items: string[] }>('pool compress --size 4');
  expectSame('The finished run', await present('result finished'), unbroken.finished);
  expectSame('The run of agents', await present('wait agents'), unbroken.agents);
  expectSame('The night', await present(`wait ${night}`), unbroken.night);
  deepStrictEqual((await compression).items.length, 4);
  deepStrictEqual((await present<{ ranking: unknown }>('pool rank')).ranking, ranking);

  deepStrictEqual((await present<RunState>('status hardening')).status, 'paused');
  await present('resume hardening');
  const hardening = await present<RunResult>('wait hardening');
  expectSame('The paused run', hardening, unbroken.hardening);
  deepStrictEqual(
    hardening.changes.map(({ kind }) => kind),
    ['pause', 'resume', 'swap'],
  );

  const schedule = await present<ScheduleState>('schedule champion shop');
  deepStrictEqual([schedule.state, schedule.history.slice(0, history.length)], ['active', history]);
  ok(schedule.nextRun?.includes('-02-29T22:00'));
  const next = await present<RunResult>('schedule trigger shop');
  deepStrictEqual([next.status, next.models[0].file], ['completed', schedule.champion.file]);
  console.log('The pool, its compression and the schedule go on. The upgrade has passed.');
} finally {
  await present('down');
}
// After a failure the home stays, with its logs.
rmSync(folder, { recursive: true });
