// What a run tells of the data that it has read.

import type { DataConfig } from '../../core/config/schema.js';
import type { Note } from '../../core/run/run.js';
import { heldOutOf } from '../../core/samples/target.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import type { DatasetIndex } from '../../db/dataset.js';
import type { Prepared } from '../../db/kinds.js';
import { clusterNotes, trainable } from './clusters.js';
import { describeUnreadable } from './ingest.js';

/** Under this many samples in a split, an interval is some 20 points wide. */
const FEW_SAMPLES = 100;
const UNREADABLE_LISTED = 50;

export type DataNote = Note & { isAboutSplits?: boolean };

/** Each model reads the data in its own view. */
export function checkSameSamples([first, ...others]: DatasetIndex[]): void {
  if (others.every(({ keys }) => hashOf(keys) === hashOf(first.keys))) return;
  throw new UserError('data.test changed while it was being read. Retry the run once its files are complete.');
}

export function countsOf(
  test: DatasetIndex,
  train: DatasetIndex | undefined,
  { splitSeed }: DataConfig,
): Prepared['data'] {
  const heldOut = heldOutOf(test, splitSeed).filter(Boolean).length;
  return {
    samples: test.keys.length,
    ...(test.drawnFrom && { drawnFrom: test.drawnFrom }),
    search: test.keys.length - heldOut,
    heldOut,
    train: train ? trainable(train, test.keys).length : 0,
    unreadable: test.unreadable.length + (train?.unreadable.length ?? 0),
    sha256: hashOf([test.keys, test.labels]),
  };
}

function drawNotes({ drawnFrom, keys, unreadable }: DatasetIndex, hasFrames: boolean): Note[] {
  const text = drawnFrom
    ? `data.test has ${count(drawnFrom)} samples, and every figure rests on a random ${count(keys.length + unreadable.length)} of them. Set data.maxSamples to read more, or to "all".`
    : 'All of data.test is read, since neighbouring samples look like frames of one scene. With their column in data.cluster, a part would do.';
  return drawnFrom || hasFrames ? [{ level: 'info', text }] : [];
}

function sizeNotes(test: DatasetIndex, train: DatasetIndex | undefined, data: Prepared['data']): Note[] {
  const warnings = [test, ...(train ? [train] : [])]
    .filter(({ unreadable }) => unreadable.length > 0)
    .map(
      (index) =>
        `Skipped ${count(index.unreadable.length)} unreadable: ${describeUnreadable(index, UNREADABLE_LISTED)}.`,
    );
  const leaked = train ? train.keys.length - data.train : 0;
  if (leaked > 0)
    warnings.push(
      `${count(leaked)} training samples are also in data.test or in one of its clusters, and are not trained on.`,
    );
  const training = train ? `; ${count(data.train)} to train on` : '';
  return [
    {
      level: 'info',
      text: `${count(data.samples)} samples: ${count(data.search)} to search on, ${count(data.heldOut)} held out${training}.`,
    },
    ...warnings.map((text): Note => ({ level: 'warning', text })),
  ];
}

function splitNotes({ search, heldOut }: Prepared['data']): Note[] {
  const text = `With under ${FEW_SAMPLES} samples in a split the intervals are wide. A few thousand samples are best.`;
  return Math.min(search, heldOut) < FEW_SAMPLES ? [{ level: 'warning', text }] : [];
}

export function dataNotes(
  test: DatasetIndex,
  train: DatasetIndex | undefined,
  config: DataConfig,
  hasFrames = false,
): DataNote[] {
  const counts = countsOf(test, train, config);
  return [
    ...drawNotes(test, hasFrames),
    ...sizeNotes(test, train, counts),
    ...[...splitNotes(counts), ...clusterNotes(test, config)].map((note) => ({ ...note, isAboutSplits: true })),
  ];
}
