import { isDeepStrictEqual } from 'node:util';
import { checkCount, LIMITS } from '../../core/config/limits.js';
import type { DataConfig } from '../../core/config/schema.js';
import { type Hash, sampleKey } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { count, shortList } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { Dataset, type DatasetIndex, type DatasetRecord, DatasetWriter } from '../../db/dataset.js';
import type { Reader, Role, SourceRecord } from '../../domains/domain.js';
import { groupColumn, MissingColumn } from '../../files/tables/columns.js';
import { usableCores } from '../../system/cores.js';
import type { ReportProgress } from '../../system/processes/protocol.js';
import { type Ingested, withClusters } from './clusters.js';

/** Raise it when the same files would be ingested differently, so that earlier ingests are not reused. */
const INGEST_VERSION = 4;
/** Pictures are decoded on other threads. Each takes memory meanwhile, hence the upper bound. */
const LOADS_AT_ONCE = Math.min(32, usableCores() + 4);
const REPORT_MS = 250;
/** So many unreadable records with no good one among them end the reading early. */
const HOPELESS = 500;

/** Some of the records of a large data set. */
export interface Draw {
  positions: Set<number>;
  /** How many records the data has. */
  total: number;
  /** The positions that were drawn together with the next one. */
  pairs: number[];
  /** Where each is a file of its own, no other need be looked at again. The fingerprint changes when one of these does. */
  files?: { records: SourceRecord<unknown>[]; fingerprint: string };
  /** The part of it that is read first. */
  first?: Draw;
}

export interface DataSpec {
  reader: Reader;
  paths: string[];
  data: DataConfig;
  view: unknown;
  role?: Role;
  /** Without one, every record is read. */
  draw?: Draw | null;
}

type Loaded = DatasetRecord | { name: string; unreadable: string };

/** The records of all the paths, numbered through, with a few being decoded at a time. Those of `earlier` are copied. */
export async function* loadRecords(
  { reader, paths, data, view, role, draw }: DataSpec,
  wanted: (position: number) => boolean = (position) => draw?.positions.has(position) ?? true,
  earlier?: Dataset,
): AsyncGenerator<Loaded> {
  const earlierAt = new Map(earlier?.index.positions.map((position, sample) => [position, sample]));
  const load = async (record: SourceRecord<unknown>, position: number): Promise<Loaded> => {
    const { name, label, groups } = record;
    const sample = earlierAt.get(position);
    if (earlier && sample !== undefined) {
      const [[bytes], { keys, labels }] = [await earlier.read([sample]), earlier.index];
      return { bytes, key: keys[sample], position, name, label: labels[sample], groups };
    }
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
  const recordsAt = async (path: string): Promise<AsyncIterable<SourceRecord<unknown>>> =>
    (await reader.open(path, data, role, view)).records();
  const pending: Promise<Loaded>[] = [];
  let next = 0;
  for (const source of draw?.files ? [draw.files.records] : paths) {
    const first = next;
    for await (const record of typeof source === 'string' ? await recordsAt(source) : source) {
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

/** It changes when reading would give other samples. */
async function workOf({ reader, paths, data, view, role, draw }: DataSpec): Promise<Hash> {
  const fingerprints =
    draw?.files?.fingerprint ?? (await Promise.all(paths.map((path) => reader.fingerprint(path, data, role))));
  return hashOf({
    INGEST_VERSION,
    fingerprints,
    drawn: draw ? [draw.total, ...draw.positions] : undefined,
    view: reader.ingestKey?.(view) ?? view,
    groups: data.groups,
    cluster: data.cluster || undefined,
  });
}

async function readSamples(store: ArtifactStore, spec: DataSpec, report: ReportProgress): Promise<Ingested> {
  const { paths, data, role, draw } = spec;
  const work = await workOf(spec);
  const earlier = await recallWhole(store, work);
  if (earlier) {
    checkReadable(earlier.index, spec);
    return earlier;
  }
  const writer = new DatasetWriter(store);
  const { index } = writer;
  if (draw) index.drawnFrom = draw.total;
  let reportedAt = -Infinity;
  const part = draw?.first && (await recallWhole(store, await workOf({ ...spec, draw: draw.first })));
  for await (const record of loadRecords(spec, undefined, part ? await Dataset.open(store, part.hash) : undefined)) {
    if ('unreadable' in record) index.unreadable.push({ name: record.name, reason: record.unreadable });
    else await writer.add(record);
    const read = index.keys.length + index.unreadable.length;
    if (index.keys.length === 0 && read >= HOPELESS && data.maxUnreadable < 1) break;
    checkCount(shortList(paths), read, LIMITS.samples, 'samples');
    if (performance.now() - reportedAt < REPORT_MS) continue;
    reportedAt = performance.now();
    report(
      `reading ${role === 'train' ? 'training ' : ''}samples (${count(read)}${draw ? ` of ${count(draw.positions.size)}` : ''})`,
    );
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
