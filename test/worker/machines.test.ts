import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { NativeConnection } from '@temporalio/worker';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { readSettings } from '../../activities/settings.js';
import { startStack } from '../../client/stack/index.js';
import { ArtifactStore } from '../../db/artifacts.js';
import { processCounter } from '../../worker/process-count.js';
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

function startWorker(place: number, port: number) {
  const own = { AEB_METRICS_ADDRESS: `127.0.0.1:${port}`, AEB_DRAIN_SECONDS: '0', AEB_STRETCH_SECONDS: '0' };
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

test('a worker with wrong S3 keys stops at once and names them', async () => {
  const { code, stderr } = await homes[0].aeb(['worker'], { ...shared, AWS_SECRET_ACCESS_KEY: 'wrong' });
  expect(code).toBe(2);
  expect(stderr).toContain('AWS_SECRET_ACCESS_KEY');
});
