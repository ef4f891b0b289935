import { mkdtempSync, readFileSync, rmSync, statSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readSettings } from '../../activities/settings.js';
import type { RunRequest } from '../../core/run/run.js';
import { range, sum } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { sha256 } from '../../core/util/hash.js';
import { type ArtifactEntry, ArtifactStore } from '../../db/artifacts.js';
import { Dataset, DatasetWriter } from '../../db/dataset.js';
import { isOutage } from '../../db/outage.js';
import { filesUnder } from '../../drill/home.js';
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

describe('large samples in a bucket', () => {
  const sampleOf = (n: number) => new Uint8Array(Buffer.alloc(40_000 + n, `sample ${n}`));
  const cachedBytes = ({ folder }: ArtifactStore): number => sum(filesUnder(folder).map((file) => statSync(file).size));
  let hash: string;
  beforeAll(async () => {
    const writer = new DatasetWriter(machine());
    for (const n of range(30)) await writer.add({ bytes: sampleOf(n), key: n, position: n, name: `${n}`, label: '' });
    hash = await writer.finish();
  });

  test('are fetched singly, and again if their copy is damaged', async () => {
    const store = machine();
    const dataset = await Dataset.open(store, hash);
    expect(await dataset.read([29, 3])).toEqual([sampleOf(29), sampleOf(3)]);
    expect(cachedBytes(store)).toBeLessThan(3 * 40_000);
    for (const file of filesUnder(join(store.folder, 'parts'))) writeFileSync(file, sampleOf(0));
    expect(await dataset.read([3])).toEqual([sampleOf(3)]);
  });

  test('stay within the bound of the cache, which gives up the oldest', async () => {
    const store = machine({ AEB_ARTIFACT_CACHE_GB: '0.0002' });
    const dataset = await Dataset.open(store, hash);
    for (const n of [...range(12), 0]) {
      expect(await dataset.read([n])).toEqual([sampleOf(n)]);
      expect(cachedBytes(store)).toBeLessThanOrEqual(200_000);
      for (const file of filesUnder(store.folder)) {
        const earlier = new Date(statSync(file).mtimeMs - 60_000);
        utimesSync(file, earlier, earlier);
      }
    }
    expect(
      filesUnder(join(store.folder, 'parts'))
        .map((file) => statSync(file).size - 40_000)
        .sort(),
    ).toEqual([0, 10, 11, 9]);
  });

  test('are refused where the bucket has other bytes', async () => {
    const dataset = await Dataset.open(machine(), hash);
    const chunk = dataset.index.chunks[0].hash;
    writeFileSync(join(folder, 'other'), Buffer.alloc(100_000));
    await machine().bucket.upload(`blobs/${chunk.slice(0, 2)}/${chunk}`, join(folder, 'other'));
    for (const sample of [0, 20]) await expect(dataset.read([sample])).rejects.toThrow(/missing or damaged/);
  });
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
