import { basename } from 'node:path';
import { LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import { inPieces, readChunks } from '../../../files/bytes.js';
import { surveyLabels } from '../../../files/labels.js';
import type { Image } from '../image.js';
import { interleave } from './records.js';
import type { SourceOptions, SourceReader, StoredRecord } from './source.js';

const SIDE = 32;
const PIXEL_BYTES = 3 * SIDE * SIDE;

interface Layout {
  format: string;
  /** The number of classes of each label byte that precedes the pixels. */
  classes: number[];
}

const LAYOUTS: Layout[] = [
  { format: 'CIFAR-10', classes: [10] },
  { format: 'CIFAR-100', classes: [20, 100] },
];

/** The files of class names that come with each of the layouts. */
export function cifarNameFiles({ cifarLabels = 'fine' }: SourceOptions): string[] {
  return ['batches.meta.txt', `${cifarLabels}_label_names.txt`];
}

const recordBytes = (layout: Layout): number => layout.classes.length + PIXEL_BYTES;

function labelsInRange(layout: Layout, chunk: Buffer, chunkStart: number): boolean {
  const stride = recordBytes(layout);
  return layout.classes.every((classes, byte) => {
    for (let at = (stride + byte - (chunkStart % stride)) % stride; at < chunk.length; at += stride) {
      if (chunk[at] >= classes) return false;
    }
    return true;
  });
}

/** The files have no header. Size alone misjudges a truncated one, so every label byte has to fit as well. */
async function detectLayout(path: string): Promise<Layout> {
  let fitting = LAYOUTS;
  let size = 0;
  for await (const chunk of readChunks(path, LIMITS.cifarBytes)) {
    fitting = fitting.filter((layout) => labelsInRange(layout, chunk, size));
    if (fitting.length === 0) {
      throw new UserError(
        `${path} is not a CIFAR-10 or CIFAR-100 binary batch, or is damaged: its label bytes are out of range. ` +
          'Use a file of the binary version, such as test_batch.bin.',
      );
    }
    size += chunk.length;
  }
  const whole = fitting.find((layout) => size % recordBytes(layout) === 0);
  if (whole) return whole;
  throw truncated(path, fitting[0], Math.floor(size / recordBytes(fitting[0])));
}

function truncated(path: string, layout: Layout, complete: number): UserError {
  return new UserError(
    `${path} is truncated: it ends within record ${complete + 1} (${layout.format} records have ` +
      `${recordBytes(layout)} bytes). Copy or download it again.`,
  );
}

async function* readRecords(path: string, layout: Layout, labelByte: number): AsyncGenerator<StoredRecord> {
  let position = 0;
  for await (const record of inPieces(readChunks(path, LIMITS.cifarBytes), recordBytes(layout))) {
    if (record.length < recordBytes(layout)) throw truncated(path, layout, position);
    const planes = record.subarray(layout.classes.length);
    const decode = (): Image => ({ width: SIDE, height: SIDE, channels: 3, data: interleave<Uint8Array>(planes, 3) });
    yield { position, name: `${basename(path)}#${position++}`, label: String(record[labelByte]), decode };
  }
}

export function cifarReader(path: string, options: SourceOptions): SourceReader {
  return {
    async open() {
      const layout = await detectLayout(path);
      const labelByte = options.cifarLabels === 'coarse' ? 0 : layout.classes.length - 1;
      const records = () => readRecords(path, layout, labelByte);
      const labels = await surveyLabels(path, records(), options.labelled !== false);
      return { labels, records, classNamesFile: cifarNameFiles(options)[LAYOUTS.indexOf(layout)] };
    },
    files: () => [path],
  };
}
