import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import {
  asyncBufferFromFile,
  type Compressors,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
} from 'hyparquet';
import { compressors, decompressZstd } from 'hyparquet-compressors';
import { z } from 'zod';
import { checkCount, formatBytes, LIMITS } from '../../core/config/limits.js';
import { sum } from '../../core/util/arrays.js';
import { messageOf, UserError } from '../../core/util/errors.js';
import { explainFileError, statFile } from '../bytes.js';

const SMALLER_GROUPS = 'Write it again with a smaller row_group_size.';

const plainFeature = z.object({ _type: z.string().optional(), names: z.array(z.string()).optional() });
/** `feature` is of a list's items. */
const feature = plainFeature.extend({ feature: plainFeature.optional().catch(undefined) });
const huggingFaceMetadata = z.object({ info: z.object({ features: z.record(z.string(), feature.catch({})) }) });
const pandasMetadata = z.object({ index_columns: z.array(z.unknown()) });

/** What Hugging Face `datasets` says of a column: `Image`, or `ClassLabel` with its names. */
type Feature = z.infer<typeof feature>;

export interface ParquetFile {
  columns: string[];
  /** Those that hold the index of a pandas frame. */
  indexColumns: string[];
  rowCount: number;
  features: Map<string, Feature>;
  holdsText(column: string): boolean;
  /** Holds one row group of these columns in memory at a time. Binary cells stay bytes. */
  rows(columns: string[]): AsyncGenerator<Record<string, unknown>>;
}

/** Only some writers add such metadata, and the columns can be read without it. */
function optionalMetadata<T>(json: string | undefined, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(json ?? ''));
  } catch {
    return undefined;
  }
}

function checkUnpacked(path: string, bytes: number): void {
  if (bytes <= LIMITS.rowGroupBytes) return;
  throw new UserError(
    `${path} has a row group past the limit of ${formatBytes(LIMITS.rowGroupBytes)}. ${SMALLER_GROUPS}`,
  );
}

/** For one row group, whatever the footer says of it. No page may unpack to more than its own header declares. */
function boundedCompressors(path: string): Compressors {
  const bounded: Compressors = {
    ...compressors,
    GZIP: (input, length) => gunzipSync(input, { maxOutputLength: Math.max(1, length) }),
    BROTLI: (input, length) => brotliDecompressSync(input, { maxOutputLength: Math.max(1, length) }),
    ZSTD: (input, length) => decompressZstd(input, new Uint8Array(length)),
  };
  let unpacked = 0;
  const counted = Object.entries(bounded).map(([codec, unpack]) => [
    codec,
    (input: Uint8Array, length: number): Uint8Array => {
      unpacked += Math.max(0, length);
      checkUnpacked(path, unpacked);
      return unpack(input, length);
    },
  ]);
  return Object.fromEntries(counted);
}

export async function openParquet(path: string): Promise<ParquetFile> {
  await statFile(path);
  const guarded = async <T>(read: () => T | Promise<T>): Promise<T> => {
    try {
      return await read();
    } catch (error) {
      const explained = explainFileError(path, error);
      if (explained instanceof UserError) throw explained;
      throw new UserError(`${path} is truncated, damaged or not Parquet (${messageOf(error)}). Download it again.`);
    }
  };
  const file = await asyncBufferFromFile(path);
  const metadata = await guarded(() => parquetMetadataAsync(file));
  for (const group of metadata.row_groups) checkUnpacked(path, Number(group.total_byte_size));
  const elements = await guarded(() => parquetSchema(metadata).children.map((child) => child.element));
  const columns = elements.map(({ name }) => name);
  const extra = (key: string): string | undefined =>
    metadata.key_value_metadata?.find((each) => each.key === key)?.value;
  const index = optionalMetadata(extra('pandas'), pandasMetadata)?.index_columns ?? [];
  const rowCount = sum(metadata.row_groups.map((group) => Number(group.num_rows)));
  // A run of equal values takes a few bytes however long it is, so the size in bytes does not bound the rows.
  checkCount(path, rowCount, LIMITS.tableRows, 'rows');
  return {
    columns,
    indexColumns: columns.filter((name) => index.includes(name)),
    rowCount,
    features: new Map(Object.entries(optionalMetadata(extra('huggingface'), huggingFaceMetadata)?.info.features ?? {})),
    holdsText: (column) => elements[columns.indexOf(column)].type === 'BYTE_ARRAY',
    async *rows(columns) {
      let rowStart = 0;
      for (const group of metadata.row_groups) {
        const rowEnd = rowStart + Number(group.num_rows);
        const range = { rowStart, rowEnd, compressors: boundedCompressors(path) };
        yield* await guarded(() => parquetReadObjects({ file, metadata, columns, ...range, utf8: false }));
        rowStart = rowEnd;
      }
    },
  };
}
