import { basename } from 'node:path';
import { LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import { ByteReader, readChunks } from '../../../files/bytes.js';
import type { Image } from '../image.js';
import { interleave } from './records.js';
import type { SourceOptions, SourceReader, StoredRecord } from './source.js';
import { survey } from './unlabelled.js';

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
  const reader = new ByteReader(readChunks(path, LIMITS.cifarBytes));
  const file = basename(path);
  try {
    for (let position = 0; ; position++) {
      const record = await reader.read(recordBytes(layout));
      if (record.length === 0) return;
      if (record.length < recordBytes(layout)) throw truncated(path, layout, position);
      const decode = (): Image => ({
        width: SIDE,
        height: SIDE,
        channels: 3,
        data: interleave<Uint8Array>(record.subarray(layout.classes.length), 3),
      });
      yield { position, name: `${file}#${position}`, label: String(record[labelByte]), decode };
    }
  } finally {
    await reader.close();
  }
}

export function cifarReader(path: string, options: SourceOptions): SourceReader {
  return {
    async open() {
      const layout = await detectLayout(path);
      const labelByte = options.cifarLabels === 'coarse' ? 0 : layout.classes.length - 1;
      const records = () => readRecords(path, layout, labelByte);
      return { format: layout.format, ...(await survey(path, records(), options.labelled !== false)), records };
    },
    files: () => [path],
  };
}
