import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { NativeConnection } from '@temporalio/worker';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { readSettings } from '../../activities/settings.js';
import { startStack } from '../../client/stack/index.js';
import { ArtifactStore } from '../../db/artifacts.js';
import { descendantsOf, signalAll } from '../../drill/processes.js';
import { processCounter } from '../../worker/process-count.js';
import { SMALL_RACE, writeFirstSamples } from '../scenarios/races.js';
import { freePorts, useS3 } from '../support/s3.js';
import { asFlags, DEMO, QUICK, repoPath, useHome } from '../support/stack.js';

const PATIENT = { timeout: 200_000, interval: 50 };
const SETTINGS = asFlags([...QUICK, 'search.generations=24', 'search.control=false']);

const s3 = useS3();
const [servers, client, ...homes] = Array.from({ length: 5 }, () => useHome({ AEB_PROCESSES: '1' }));
let shared: Record<string, string>;
let digestOfOneWorker: string;

beforeAll(async () => {
  ({ digest: digestOfOneWorker } = await servers.json([
    'start-run',
    '--model',
    DEMO.model,
    '--data',
    DEMO.test,
    ...SETTINGS,
  ]));
  await servers.aeb(['down']);
  const { temporalAddress, databaseUrl } = await startStack({ env: servers.env, worker: false });
  shared = { ...s3.env, TEMPORAL_ADDRESS: temporalAddress, DATABASE_URL: databaseUrl };
});

function startWorker(place: number, port: number, stretch = '0') {
  const own = { AEB_METRICS_ADDRESS: `127.0.0.1:${port}`, AEB_DRAIN_SECONDS: '0', AEB_STRETCH_SECONDS: stretch };
  const worker = homes[place].start(['worker'], { ...shared, ...own });
  onTestFinished(() => void worker.child.kill('SIGKILL'));
  const metrics = (): Promise<string> =>
    fetch(`http://127.0.0.1:${port}/metrics`).then(
      (response) => response.text(),
      () => '',
    );
  const isMidSearch = async (): Promise<boolean> => {
    const text = await metrics();
    return /^aeb_compute_jobs_total\{.*kind="runTrials"/m.test(text) && /^aeb_compute_processes_busy.* 1$/m.test(text);
  };
  return { ...worker, own, metrics, isMidSearch };
}

test('workers with separate homes reach the digest of one, through a kill and a drain, without the files', async () => {
  const files = join(client.folder, 'files');
  cpSync(dirname(DEMO.model), files, { recursive: true });
  const inputs = ['--model', join(files, 'model.onnx'), '--data', join(files, 'test-images-idx3-ubyte.gz')];
  const started = await client.aeb(['start-run', ...inputs, ...SETTINGS, '--id', 'spread', '--detach'], shared);
  expect(started.code, started.stderr).toBe(0);
  expect(started.stderr).toContain('Storing the data for the workers');
  expect(started.stderr).not.toContain('Starting the worker');
  rmSync(files, { recursive: true });

  const ports = await freePorts(3);
  const [killed, drained] = [0, 1].map((place) => startWorker(place, ports[place]));
  const connection = await NativeConnection.connect({ address: shared.TEMPORAL_ADDRESS });
  onTestFinished(() => connection.close());
  // Their processes together decide whether a generation is worth sharing.
  await expect.poll(() => processCounter(connection, 'default')(), { timeout: 60_000 }).toBe(2);
  await expect.poll(killed.isMidSearch, PATIENT).toBe(true);
  killed.child.kill('SIGKILL');

  await expect.poll(drained.isMidSearch, PATIENT).toBe(true);
  drained.child.kill('SIGTERM');
  const { code, stderr } = await drained.ended;
  expect(code).toBe(0);
  expect((await client.json(['status', 'spread'], shared)).status).toBe('running');

  const lines = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ level: 'info', searchAttributes: true }));
  expect(lines).toContainEqual(expect.objectContaining({ message: 'The worker is draining.', signal: 'SIGTERM' }));
  expect(stderr).not.toContain('No workflows registered');
  expect(stderr).not.toContain(new URL(shared.DATABASE_URL).password);

  const last = startWorker(2, ports[2]);
  await client.json(['wait', 'spread'], shared);
  expect(await client.json(['result', 'spread'], shared)).toMatchObject({
    status: 'completed',
    digest: digestOfOneWorker,
  });
  expect(await last.metrics()).toMatch(/^aeb_compute_job_seconds_bucket\{.*le="0.3"/m);
  execFileSync(process.execPath, [repoPath('deploy/worker-health.mjs')], { env: last.own });
}, 400_000);

test('objects that are damaged in the bucket are made again by a client that has the files', async () => {
  cpSync(dirname(DEMO.model), join(client.folder, 'files'), { recursive: true });
  const fresh = { ...shared, AEB_HOME: join(client.folder, 'fresh') };
  const { artifacts, bucket } = readSettings(fresh);
  const store = new ArtifactStore(artifacts, bucket);
  for (const { hash } of await store.list()) {
    await store.bucket?.upload(`blobs/${hash.slice(0, 2)}/${hash}`, repoPath('LICENSE'));
  }
  const { mended, lost } = await client.json(['repair', 'spread'], fresh);
  expect([mended.length, lost]).toEqual([3, []]);
  const other = { ...shared, AEB_HOME: join(client.folder, 'other') };
  expect(await client.json(['repair', 'spread'], other)).toEqual({ mended: [], lost: [] });
});

test('a training that is killed on one worker goes on at another, from its checkpoint in the bucket', async () => {
  const settings = asFlags([...QUICK, ...SMALL_RACE, 'search.curveQueries=0', 'harden.epochsPerRound=2']);
  const inputs = ['--model', DEMO.model, '--data', writeFirstSamples(client.folder, 300)];
  await client.json(['start-run', ...inputs, ...settings, '--id', 'moved', '--detach'], shared);
  const { artifacts, bucket } = readSettings({ ...shared, AEB_HOME: join(client.folder, 'looking') });
  const checkpoints = async () =>
    (await new ArtifactStore(artifacts, bucket).bucket.list('work')).map(({ key }) => key);
  const ports = await freePorts(2);
  const first = startWorker(0, ports[0], '15');
  await expect.poll(checkpoints, PATIENT).not.toEqual([]);
  signalAll([first.child.pid, ...descendantsOf(first.child.pid)], 'SIGKILL');
  await first.ended;
  rmSync(homes[0].env.AEB_HOME, { recursive: true });
  const saved = Math.max(...(await checkpoints()).map((key) => Number(/-(\d+)\.pt$/.exec(key)[1])));

  startWorker(1, ports[1], '15');
  const { notes, models } = await client.json(['wait', 'moved'], shared);
  expect(notes.map(({ text }) => text)).toContain(
    `Training (round 1, hardened) went on from its checkpoint at step ${saved}.`,
  );
  expect(saved).toBeLessThan(models[1].training.steps);
  expect(await checkpoints()).toEqual([]);
}, 400_000);

test('a worker with wrong S3 keys stops at once and names them', async () => {
  const { code, stderr } = await homes[0].aeb(['worker'], { ...shared, AWS_SECRET_ACCESS_KEY: 'wrong' });
  expect(code).toBe(2);
  expect(stderr).toContain('AWS_SECRET_ACCESS_KEY');
});
