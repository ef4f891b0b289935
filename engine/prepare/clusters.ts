import type { DataConfig } from '../../core/config/schema.js';
import type { Note } from '../../core/run/run.js';
import { clusterKeys } from '../../core/samples/clusters.js';
import { nearCopies, type Signature } from '../../core/samples/near-copies.js';
import { type Hash, heldOutOf } from '../../core/samples/target.js';
import { clusterTotals } from '../../core/statistics/index.js';
import { chunks, range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, shortList } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { Dataset, type DatasetIndex } from '../../db/dataset.js';
import type { Reader } from '../../domains/domain.js';
import { isMissing } from '../../files/tables/numbers.js';
import type { ReportProgress } from '../../system/processes/protocol.js';

/** Raise it when the same samples would be clustered differently. */
const CLUSTERS_VERSION = 1;
const SAMPLES_AT_ONCE = 250;
/** With fewer clusters held out, an interval is some 20 points wide. */
const FEW_CLUSTERS = 100;

export interface Ingested {
  hash: Hash;
  index: DatasetIndex;
}

export interface ClusterSpec {
  reader: Reader;
  data: DataConfig;
  view: unknown;
  paths: string[];
}

function namedClusters({ groups, keys }: DatasetIndex, { data: { cluster }, paths }: ClusterSpec): string[] {
  const names = cluster ? groups?.[cluster] : keys.map(() => '');
  if (names?.length === keys.length) return names.map((name) => (isMissing(name) || name === '(missing)' ? '' : name));
  throw new UserError(
    `data.cluster names ${cluster}, but ${shortList(paths)} has no such column. Use a table that has, such as a CSV manifest.`,
  );
}

/** The clusters of the samples of all these data sets together, as they were read. */
async function clustersIn(
  store: ArtifactStore,
  hashes: Hash[],
  spec: ClusterSpec,
  report: ReportProgress,
): Promise<number[] | undefined> {
  const { reader, data, view } = spec;
  const sets = await Promise.all(hashes.map((hash) => Dataset.open(store, hash)));
  const all = <T>(list: (index: DatasetIndex) => T[]): T[] => sets.flatMap(({ index }) => list(index));
  const belonging = { keys: all(({ keys }) => keys), named: all((index) => namedClusters(index, spec)) };
  if (!reader.signature || data.cluster === false) return clusterKeys(belonging);
  const signatures: Signature[] = [];
  for (const set of sets) {
    for (const samples of chunks(range(set.index.keys.length), SAMPLES_AT_ONCE)) {
      for (const bytes of await set.read(samples)) signatures.push(reader.signature(reader.decode(bytes, view)));
      report(`looking for near copies (${count(signatures.length)} of ${count(belonging.keys.length)})`);
    }
  }
  const names = all((index) => index.names);
  return clusterKeys({ ...belonging, copies: nearCopies(signatures, names) });
}

async function amended(store: ArtifactStore, index: DatasetIndex): Promise<Ingested> {
  return { hash: await store.putJson(index), index };
}

async function once(store: ArtifactStore, work: object, find: () => Promise<Ingested>): Promise<Ingested> {
  const key = hashOf({ CLUSTERS_VERSION, ...work });
  const earlier = await store.recall(key);
  if (earlier) return { hash: earlier, index: await store.getJson<DatasetIndex>(earlier) };
  const found = await find();
  await store.remember(key, found.hash);
  return found;
}

/** Samples as they were read, with their clusters. The column that names those is no group unless it is listed as one. */
export function withClusters(
  store: ArtifactStore,
  read: Ingested,
  spec: ClusterSpec,
  report: ReportProgress,
): Promise<Ingested> {
  const { cluster, groups: listed } = spec.data;
  return once(store, { read: read.hash, cluster, listed }, async () => {
    const clusters = await clustersIn(store, [read.hash], spec, report);
    if (!clusters && !cluster) return read;
    const kept = Object.entries(read.index.groups ?? {}).filter(([column]) => listed.includes(column));
    const groups = kept.length > 0 ? Object.fromEntries(kept) : undefined;
    return amended(store, { ...read.index, groups, clusters, asRead: read.hash });
  });
}

/** Near copies depend a little on the view, and all the views of a run need the same splits. */
export async function withClustersOf(
  store: ArtifactStore,
  own: Ingested,
  { clusters }: Pick<DatasetIndex, 'clusters'>,
): Promise<Ingested> {
  if (String(own.index.clusters) === String(clusters)) return own;
  return amended(store, { ...own.index, clusters, asRead: own.index.asRead ?? own.hash });
}

/** Training samples with a list of those that belong to a cluster of the test data. Both are in one view. */
export function apartFromTest(
  store: ArtifactStore,
  [train, test]: [Ingested, Ingested],
  spec: ClusterSpec,
  report: ReportProgress,
): Promise<Ingested> {
  const hashes = [train, test].map(({ hash, index }) => index.asRead ?? hash);
  return once(store, { hashes, cluster: spec.data.cluster }, async () => {
    const size = train.index.keys.length;
    const clusters = (await clustersIn(store, hashes, spec, report)) ?? [];
    const tested = new Set(clusters.slice(size));
    const inTest = range(size).filter((sample) => tested.has(clusters[sample]));
    return inTest.length > 0 ? amended(store, { ...train.index, inTest, asRead: hashes[0] }) : train;
  });
}

/** The training samples that are neither in the test data nor in one of its clusters. */
export function trainable({ keys, inTest }: DatasetIndex, testKeys: number[]): number[] {
  const [tested, related] = [new Set(testKeys), new Set(inTest)];
  return range(keys.length).filter((sample) => !tested.has(keys[sample]) && !related.has(sample));
}

function clusterSizes({ keys, clusters }: DatasetIndex): number[] {
  return Array.from(clusterTotals([keys.map(() => 1)], clusters)[0]);
}

/** Whether each sample is held out. */
export function splitOf(index: DatasetIndex, { splitSeed, cluster }: DataConfig): boolean[] {
  const heldOut = heldOutOf(index, splitSeed);
  if (new Set(heldOut).size === 2) return heldOut;
  const [samples, clusters] = [index.keys.length, clusterSizes(index).length];
  const problem = 'leave the search or the held-out split empty';
  if (clusters === samples) throw new UserError(`The ${samples} samples of data.test ${problem}. Pass more samples.`);
  const fixes = [
    'Pass samples of more clusters.',
    ...(clusters > 1 ? ['Another data.splitSeed deals them anew.'] : []),
    ...(cluster === undefined
      ? ['If the samples only look alike and are independent, set data.cluster to false.']
      : []),
  ];
  throw new UserError(
    `The ${count(samples)} samples of data.test are in only ${count(clusters)} ${clusters > 1 ? 'clusters' : 'cluster'}, and so ${problem}. ${fixes.join(' ')}`,
  );
}

/** Tells how many clusters there are, where that is fewer than the samples. */
export function clusterNotes(index: DatasetIndex, { splitSeed, cluster }: DataConfig): Note[] {
  const sizes = clusterSizes(index);
  if (sizes.length === index.keys.length) return [];
  const isHeldOut = heldOutOf(index, splitSeed);
  const heldOut = new Set(index.clusters?.filter((_, sample) => isHeldOut[sample])).size;
  const largest = sizes.reduce((a, b) => Math.max(a, b));
  const by = cluster ? `by "${cluster}"` : 'once copies and near copies are joined';
  const text =
    `The ${count(index.keys.length)} samples are ${count(sizes.length)} clusters ${by}, ${count(heldOut)} of them held out; ` +
    `the largest has ${count(largest)} samples. A cluster stays in one split, and intervals count clusters.`;
  const isFew = heldOut < FEW_CLUSTERS && 2 * sizes.length <= index.keys.length;
  return [isFew ? { level: 'warning', text: `${text} Only more clusters will narrow them.` } : { level: 'info', text }];
}
