import { isDeepStrictEqual } from 'node:util';
import { checkCount, LIMITS } from '../../core/config/limits.js';
import type { DataConfig } from '../../core/config/schema.js';
import { type Hash, sampleKey } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { count, shortList } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { type DatasetIndex, type DatasetRecord, DatasetWriter } from '../../db/dataset.js';
import type { Reader, Role, SourceRecord } from '../../domains/domain.js';
import { groupColumn, MissingColumn } from '../../files/tables/columns.js';
import type { ReportProgress } from '../../system/processes/protocol.js';
import { type Ingested, withClusters } from './clusters.js';

/** Raise it when the same files would be ingested differently, so that earlier ingests are not reused. */
const INGEST_VERSION = 3;
const LOADS_AT_ONCE = 4;
const REPORT_MS = 250;
/** So many unreadable records with no good one among them end the reading early. */
const HOPELESS = 500;

export interface DataSpec {
  reader: Reader;
  paths: string[];
  data: DataConfig;
  view: unknown;
  role?: Role;
}

type Loaded = DatasetRecord | { name: string; unreadable: string };

/** The records of all the paths, numbered through, with a few being decoded at a time. */
export async function* loadRecords(
  { reader, paths, data, view, role }: DataSpec,
  wanted: (position: number) => boolean = () => true,
): AsyncGenerator<Loaded> {
  const load = async (record: SourceRecord<unknown>, position: number): Promise<Loaded> => {
    const { name, label, groups } = record;
    const loaded = await record.load(view);
    if ('unreadable' in loaded) return { name, unreadable: loaded.unreadable };
    return {
      bytes: loaded.bytes,
      key: sampleKey(loaded.contentHash),
      position,
      name,
      label: loaded.label ?? label,
      groups,
    };
  };
  const pending: Promise<Loaded>[] = [];
  let next = 0;
  for (const path of paths) {
    const first = next;
    for await (const record of (await reader.open(path, data, role, view)).records()) {
      next = first + record.position + 1;
      if (!wanted(next - 1)) continue;
      const loading = load(record, next - 1);
      // It is awaited in its turn; until then its failure must not count as unhandled.
      loading.catch(() => {});
      if (pending.push(loading) === LOADS_AT_ONCE) yield await (pending.shift() as Promise<Loaded>);
    }
  }
  for (const loading of pending) yield await loading;
}

export function describeUnreadable({ unreadable }: Pick<DatasetIndex, 'unreadable'>, most: number): string {
  return shortList(
    unreadable.map(({ name, reason }) => (reason.includes(name) ? reason : `${name} (${reason})`)),
    most,
  );
}

function checkReadable(index: DatasetIndex, { paths, data }: DataSpec): void {
  const [good, bad] = [index.keys.length, index.unreadable.length];
  if (good + bad === 0) throw new UserError(`${shortList(paths)} holds no samples. Name a file or folder that does.`);
  if (good > 0 && bad <= Math.max(1, data.maxUnreadable * (good + bad))) return;
  throw new UserError(
    `${count(bad)} of the ${count(good + bad)} samples read from ${shortList(paths)} are unreadable: ` +
      `${describeUnreadable(index, 5)}. Repair or remove them, or raise data.maxUnreadable (now ${data.maxUnreadable}).`,
  );
}

async function recallWhole(store: ArtifactStore, work: Hash): Promise<Ingested | null> {
  const hash = await store.recall(work);
  if (!hash) return null;
  const index = await store.getJson<DatasetIndex>(hash);
  for (const chunk of index.chunks) if (!(await store.touch(chunk.hash))) return null;
  return { hash, index };
}

async function readSamples(store: ArtifactStore, spec: DataSpec, report: ReportProgress): Promise<Ingested> {
  const { reader, paths, data, view, role } = spec;
  const fingerprints = await Promise.all(paths.map((path) => reader.fingerprint(path, data, role)));
  const work = hashOf({
    INGEST_VERSION,
    fingerprints,
    view: reader.ingestKey?.(view) ?? view,
    groups: data.groups,
    cluster: data.cluster || undefined,
  });
  const earlier = await recallWhole(store, work);
  if (earlier) {
    checkReadable(earlier.index, spec);
    return earlier;
  }
  const writer = new DatasetWriter(store);
  const { index } = writer;
  let reportedAt = -Infinity;
  for await (const record of loadRecords(spec)) {
    if ('unreadable' in record) index.unreadable.push({ name: record.name, reason: record.unreadable });
    else await writer.add(record);
    const read = index.keys.length + index.unreadable.length;
    if (index.keys.length === 0 && read >= HOPELESS && data.maxUnreadable < 1) break;
    checkCount(shortList(paths), read, LIMITS.samples, 'samples');
    if (performance.now() - reportedAt < REPORT_MS) continue;
    reportedAt = performance.now();
    report(`reading ${role === 'train' ? 'training ' : ''}samples (${count(read)})`);
  }
  checkReadable(index, spec);
  const hash = await writer.finish();
  await store.remember(work, hash);
  return { hash, index };
}

/** Readers take the column of `data.cluster` as one more group, and so blame `data.groups` where it is missing. */
async function readWithClusterColumn(store: ArtifactStore, spec: DataSpec, report: ReportProgress): Promise<Ingested> {
  const { cluster, groups } = spec.data;
  if (!cluster || groups.includes(cluster)) return readSamples(store, spec, report);
  try {
    return await readSamples(store, { ...spec, data: { ...spec.data, groups: [...groups, cluster] } }, report);
  } catch (error) {
    const lacksCluster = error instanceof MissingColumn && isDeepStrictEqual(error.column, groupColumn(cluster));
    throw lacksCluster ? new UserError(error.explain('data.cluster')) : error;
  }
}

/**
 * Streams the user's files into the artifact store, and finds the clusters of all but training data. Files that have
 * not changed since are not read again.
 */
export async function ingest(store: ArtifactStore, spec: DataSpec, report: ReportProgress): Promise<Ingested> {
  const read = await readWithClusterColumn(store, spec, report);
  return spec.role === 'train' ? read : withClusters(store, read, spec, report);
}
