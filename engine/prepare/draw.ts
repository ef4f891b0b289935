// Of a large data set, a run reads only as many samples as it can use.

import { hasSliceLimits } from '../../core/config/requirements.js';
import type { DataConfig, RunConfig } from '../../core/config/schema.js';
import type { Budget } from '../../core/run/budget.js';
import { heldOutOf } from '../../core/samples/target.js';
import { uniqueBy } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import { deriveSeed } from '../../core/util/random.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import type { DatasetIndex } from '../../db/dataset.js';
import type { SourceRecord } from '../../domains/read.js';
import { stampOfFile } from '../../files/fingerprint.js';
import type { ReportProgress } from '../../system/processes/protocol.js';
import type { Ingested } from './clusters.js';
import type { DataSpec } from './ingest.js';
import { type Draw, ingest } from './ingest.js';

/** So many of the drawn samples come with the one after them, which shows whether the data is a sequence of frames. */
const PAIRS = 32;
const FRAMES_SHARE = 1 / 4;
/** How far from a half the held-out share of a first part may be. */
const PART_IMBALANCE = 1 / 4;

/** Only a record that is a file is kept, since another may hold on to much of its source. */
interface Entry {
  position: number;
  record?: SourceRecord<unknown>;
}
type Candidate = Entry & { rank: number; next?: Entry };

/** How many samples of `data.test` a run reads at most. */
export function drawSize({ data, search, harden, evaluation, require: required }: RunConfig, budget: Budget): number {
  if (data.maxSamples !== undefined) return data.maxSamples === 'all' ? Infinity : data.maxSamples;
  // These are judged on every clean sample, and a small group or class has few.
  const needsAll = data.groups.length > 0 || (required && (hasSliceLimits(required) || required.minCleanAccuracy));
  // A test sample that was not read could be trained on, and a later run could then draw it.
  if (needsAll || harden || !budget.drawSamples) return Infinity;
  const { confirmSamples = 0, finalistSamples = 0, huntSamples = 0 } = search;
  const split = Math.max(confirmSamples, finalistSamples, huntSamples, evaluation?.samples ?? 0);
  // The splits are only about equal, and a stated number is to be reached.
  return Math.max(budget.drawSamples, Math.ceil(2 * split + 6 * Math.sqrt(split)));
}

async function drawOf(
  drawn: Entry[],
  { total, pairs }: Pick<Draw, 'total' | 'pairs'>,
  data: DataConfig,
): Promise<Draw> {
  const records = drawn.flatMap(({ position, record }) => (record ? [{ ...record, position }] : []));
  const stamps = records.map(async ({ name, label, groups, file }) => [
    name,
    label,
    groups,
    await stampOfFile(file as string),
  ]);
  const fingerprint = hashOf([data, await Promise.all(stamps)]);
  return {
    positions: new Set(drawn.map(({ position }) => position)),
    total,
    pairs,
    ...(records.length === drawn.length && {
      files: { records: records.sort((a, b) => a.position - b.position), fingerprint },
    }),
  };
}

/** The records whose names hash lowest, so that most stay in the draw as data is added. Null if there are no more. */
export async function drawFrom(
  { reader, paths, data, view, role }: DataSpec,
  config: RunConfig,
  budget: Budget,
): Promise<Draw | null> {
  const size = drawSize(config, budget);
  if (size === Infinity) return null;
  const lowest = (all: Candidate[]): Candidate[] => all.sort((a, b) => a.rank - b.rank).slice(0, size);
  let candidates: Candidate[] = [];
  let previous: Candidate | undefined;
  let [total, bar] = [0, Infinity];
  for (const [source, path] of paths.entries()) {
    const first = total;
    for await (const record of (await reader.open(path, data, role, view)).records()) {
      total = first + record.position + 1;
      const entry = { position: total - 1, record: record.file ? record : undefined };
      const rank = deriveSeed('draw', source, record.name);
      if (previous) previous.next = entry;
      previous = rank <= bar ? { ...entry, rank } : undefined;
      if (!previous || candidates.push(previous) < 2 * size) continue;
      candidates = lowest(candidates);
      bar = candidates[size - 1].rank;
    }
  }
  if (total <= size) return null;
  candidates = lowest(candidates);
  const paired = candidates.filter(({ next }) => next).slice(0, Math.min(PAIRS, size >> 2));
  const drawn = uniqueBy(
    [...paired.flatMap((each) => [each, each.next as Entry]), ...candidates],
    ({ position }) => position,
  ).slice(0, size);
  const among = { total, pairs: paired.map(({ position }) => position) };
  const { firstPart = Infinity } = budget;
  const first = 2 * firstPart <= size ? await drawOf(drawn.slice(0, firstPart), among, data) : undefined;
  return { ...(await drawOf(drawn, among, data)), first };
}

/** Frames that a draw has thinned out would pass for independent samples, and their intervals would be too narrow. */
function isOfFrames({ pairs }: Draw, { positions, clusters }: DatasetIndex): boolean {
  const clusterAt = new Map(clusters?.map((cluster, sample) => [positions[sample], cluster]));
  const joined = pairs.filter((at) => clusterAt.has(at) && clusterAt.get(at) === clusterAt.get(at + 1));
  return joined.length > FRAMES_SHARE * pairs.length;
}

export interface Drawn extends Ingested {
  draw: Draw | null;
  /** The rest of the draw, where only its first part has been read. */
  unread?: { samples: number; secondsEach: number };
  /** The data is larger than the draw, and was read whole all the same. */
  hasFrames: boolean;
}

/** Null where the part could mislead: all the draw has to show whether too much is unreadable, or a split is empty. */
async function ingestPart(store: ArtifactStore, spec: DataSpec, report: ReportProgress): Promise<Ingested | null> {
  const read = await ingest(store, spec, report).catch((error: unknown) => {
    if (error instanceof UserError) return null;
    throw error;
  });
  if (!read || read.index.unreadable.length > 0) return null;
  const heldOut = heldOutOf(read.index, spec.data.splitSeed);
  return Math.abs(heldOut.filter(Boolean).length / heldOut.length - 1 / 2) <= PART_IMBALANCE ? read : null;
}

/** Ingests the first part of the draw, or else the draw, unless only all the samples show their clusters. */
export async function ingestDraw(store: ArtifactStore, spec: DataSpec, report: ReportProgress): Promise<Drawn> {
  const { draw = null } = spec;
  const began = performance.now();
  const part = draw?.first && (await ingestPart(store, { ...spec, draw: draw.first }, report));
  const read = part || (await ingest(store, spec, report));
  if (draw && spec.data.cluster === undefined && isOfFrames(draw, read.index))
    return { ...(await ingest(store, { ...spec, draw: null }, report)), draw: null, hasFrames: true };
  if (!part) return { ...read, draw, hasFrames: false };
  const { length } = part.index.keys;
  const unread = { samples: draw.positions.size - length, secondsEach: (performance.now() - began) / 1000 / length };
  return { ...part, draw: draw.first ?? null, unread, hasFrames: false };
}
