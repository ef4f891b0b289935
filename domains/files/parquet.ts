import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { z } from 'zod';
import { messageOf, UserError } from '../../core/errors.js';
import { formatBytes, GIB, statFile } from './bytes.js';

const MAX_ROW_GROUP_BYTES = 2 * GIB;

const feature = z.object({ _type: z.string().optional(), names: z.array(z.string()).optional() });
const huggingFaceMetadata = z.object({ info: z.object({ features: z.record(z.string(), feature.catch({})) }) });

/** What Hugging Face `datasets` says of a column: `Image`, or `ClassLabel` with its names. */
export type Feature = z.infer<typeof feature>;

export interface ParquetFile {
  columns: string[];
  features: Map<string, Feature>;
  /** Holds one row group of these columns in memory at a time. Binary cells stay bytes. */
  rows(columns: string[]): AsyncGenerator<Record<string, unknown>>;
}

function parseFeatures(json: string | undefined): Map<string, Feature> {
  try {
    return new Map(Object.entries(huggingFaceMetadata.parse(JSON.parse(json ?? '')).info.features));
  } catch {
    // Only `datasets` writes this metadata, and the columns can be read without it.
    return new Map();
  }
}

export async function openParquet(path: string): Promise<ParquetFile> {
  await statFile(path);
  const guarded = async <T>(read: () => T | Promise<T>): Promise<T> => {
    try {
      return await read();
    } catch (error) {
      throw new UserError(`${path} is truncated, damaged or not Parquet (${messageOf(error)}). Download it again.`);
    }
  };
  const file = await asyncBufferFromFile(path);
  const metadata = await guarded(() => parquetMetadataAsync(file));
  const largest = metadata.row_groups.reduce((most, group) => Math.max(most, Number(group.total_byte_size)), 0);
  if (largest > MAX_ROW_GROUP_BYTES) {
    throw new UserError(
      `${path} has a row group of ${formatBytes(largest)}, past the limit of ${formatBytes(MAX_ROW_GROUP_BYTES)}. ` +
        'Write it again with a smaller row_group_size.',
    );
  }
  return {
    columns: await guarded(() => parquetSchema(metadata).children.map((child) => child.element.name)),
    features: parseFeatures(metadata.key_value_metadata?.find(({ key }) => key === 'huggingface')?.value),
    async *rows(columns) {
      let rowStart = 0;
      for (const group of metadata.row_groups) {
        const rowEnd = rowStart + Number(group.num_rows);
        yield* await guarded(() =>
          parquetReadObjects({ file, metadata, columns, rowStart, rowEnd, compressors, utf8: false }),
        );
        rowStart = rowEnd;
      }
    },
  };
}
