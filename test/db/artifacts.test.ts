import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { readSettings } from '../../activities/settings.js';
import type { RunRequest } from '../../core/run/run.js';
import { UserError } from '../../core/util/errors.js';
import { sha256 } from '../../core/util/hash.js';
import { type ArtifactEntry, ArtifactStore } from '../../db/artifacts.js';
import { isOutage } from '../../db/outage.js';
import type { EngineJobs } from '../../engine/jobs/index.js';
import { ComputeProcesses } from '../../system/processes/compute-processes.js';
import { useS3 } from '../support/s3.js';
import { repoPath } from '../support/stack.js';

const s3 = useS3();
const folder = mkdtempSync(join(tmpdir(), 'aeb-artifacts-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

/** The store as a machine with a home of its own sees it. */
function machine(variables: NodeJS.ProcessEnv = {}): ArtifactStore {
  const { artifacts, bucket } = readSettings({ ...s3.env, AEB_HOME: mkdtempSync(join(folder, 'home-')), ...variables });
  return new ArtifactStore(artifacts, bucket);
}

async function entryOf(store: ArtifactStore, hash: string): Promise<ArtifactEntry | undefined> {
  return (await store.list()).find((entry) => entry.hash === hash);
}

describe.each([
  ['a folder', { AEB_ARTIFACTS: '' }],
  ['a bucket', {}],
])('a store in %s', (_, variables) => {
  test('lists what was put, and forgets what is removed', async () => {
    const store = machine(variables);
    const hash = await store.putJson({ listed: true });
    await store.remember(sha256('listing'), hash);
    expect(await store.getJson(hash)).toEqual({ listed: true });
    expect(await entryOf(store, hash)).toMatchObject({ hash, bytes: 15 });
    await store.remove(hash);
    await store.remove(hash);
    expect(await entryOf(store, hash)).toBeUndefined();
    expect(await store.holds(hash)).toBe(false);
    expect(await store.recall(sha256('listing'))).toBeNull();
    await expect(store.path(hash)).rejects.toThrow(/missing or damaged/);
  });

  test.each(['put', 'recall'])('renews the time of an artifact at each %s', async (use) => {
    const store = machine(variables);
    const hash = await store.put(use);
    await store.remember(sha256('renewal'), hash);
    const timeOf = async (): Promise<number> => Number((await entryOf(store, hash))?.modifiedAt);
    const first = await timeOf();
    const timeAfterUse = async (): Promise<number> => {
      expect(await (use === 'put' ? store.put(use) : store.recall(sha256('renewal')))).toBe(hash);
      return timeOf();
    };
    await expect.poll(timeAfterUse, { timeout: 20_000, interval: 300 }).toBeGreaterThan(first);
    expect(readFileSync(await machineOrSame(store).path(hash), 'utf8')).toBe(use);
  });
});

function machineOrSame(store: ArtifactStore): ArtifactStore {
  return store.bucket ? machine() : store;
}

test("a folder's file that is cut short after its check is noticed, and the next put mends it", async () => {
  const store = machine({ AEB_ARTIFACTS: '' });
  const hash = await store.put('whole');
  truncateSync(await store.path(hash), 2);
  await expect(store.path(hash)).rejects.toThrow(UserError);
  await store.put('whole');
  expect(readFileSync(await store.path(hash), 'utf8')).toBe('whole');
});

test('another machine recalls and reads a file of several parts, and fetches a damaged copy again', async () => {
  const [ours, theirs] = [machine(), machine()];
  const content = Buffer.alloc(33 * 2 ** 20 + 5, 'a pattern of 23 letters');
  writeFileSync(join(folder, 'large'), content);
  const hash = await ours.putFile(join(folder, 'large'));
  await ours.remember(sha256('large'), hash);
  expect(await theirs.recall(sha256('large'))).toBe(sha256(content));
  truncateSync(await theirs.path(hash), 100);
  expect(sha256(readFileSync(await theirs.path(hash)))).toBe(hash);
  expect(await machine({ AEB_ARTIFACTS: 's3://aeb/team' }).holds(hash)).toBe(false);
});

test('content that was changed in the bucket is refused', async () => {
  const store = machine();
  const hash = await store.put('true');
  writeFileSync(join(folder, 'forged'), 'fake');
  await store.bucket?.upload(`blobs/${hash.slice(0, 2)}/${hash}`, join(folder, 'forged'));
  await expect(machine().path(hash)).rejects.toThrow(/s3:\/\/aeb\/team a\/blobs.*damaged/);
});

test.each([
  [{ AWS_SECRET_ACCESS_KEY: 'wrong-sesame' }, /refused.*AWS_SECRET_ACCESS_KEY/],
  [{ AEB_ARTIFACTS: 's3://absent' }, /bucket "absent" does not exist/],
])("%o is the user's mistake", async (variables, message) => {
  const error = await machine(variables)
    .bucket?.check()
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain('sesame');
});

test.each(['s3://', 's3:/bucket', 'gs://bucket/aeb', 's3://Bad_Name'])('AEB_ARTIFACTS=%s is refused', (value) => {
  expect(() => readSettings({ AEB_ARTIFACTS: value })).toThrow(/AEB_ARTIFACTS.*s3:\/\/bucket\/prefix/);
});

test('a server that is away is an outage, also in a compute process, and cached files are still read', async () => {
  const store = machine();
  const hash = await store.putJson('cached');
  await s3.stop();
  expect(await store.getJson(hash)).toBe('cached');
  expect(await store.put('new').catch(isOutage)).toBe(true);
  const env = { ...s3.env, AEB_HOME: join(folder, 'processes') };
  const processes = new ComputeProcesses<EngineJobs>(repoPath('dist/worker/compute-process.js'), 1, env);
  onTestFinished(() => processes.close());
  expect(await processes.run('prepare', { staged: hash } as RunRequest).catch(isOutage)).toBe(true);
});
