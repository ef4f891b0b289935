import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { formatBytes, LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { sha256 } from '../../core/util/hash.js';
import type { FileFormat } from '../../domains/domain.js';
import { slicesOf } from '../../engine/loaded/datasets.js';
import { fileInside } from '../../files/inside.js';
import { csvText, unmarked } from '../../files/tables/csv.js';
import { looksNumeric, numberIn } from '../../files/tables/numbers.js';
import { readTable } from '../../files/tables/stream.js';
import type { Collection } from './manifest.js';
import {
  type Cell,
  CHANGE_COLUMNS,
  type ChangeColumn,
  type OriginalRow,
  RESTORE,
  type SampleReader,
  type SampleWriter,
} from './samples.js';

export const METADATA_FILE = 'metadata.csv';
/** Decoding costs more than a small model does, and each model meets the samples in the same order, so the first are kept. */
const KEPT_BYTES = 128 << 20;

/** A file for each sample, and a table that lists the changed ones. */
export function fileWriter(
  folder: string,
  format: FileFormat<unknown, unknown>,
  columns: readonly ChangeColumn[] = CHANGE_COLUMNS,
): SampleWriter {
  const table: Cell[][] = [];
  const save = async (subfolder: string, rows: OriginalRow[], samples: unknown[]): Promise<string[]> => {
    await mkdir(join(folder, subfolder), { recursive: true });
    const files = rows.map((row) => `${subfolder}/${row.source_index}.${format.extension}`);
    await Promise.all(files.map(async (file, i) => writeFile(join(folder, file), await format.render(samples[i]))));
    return files;
  };
  const samplesOf = (rows: OriginalRow[]): unknown[] => rows.map(({ sample }) => sample);
  return {
    originals: (rows) => save('originals', rows, samplesOf(rows)),
    async changed(rows, references) {
      const [{ challenge }] = rows;
      const files = await save(`changed/${challenge}`, rows, samplesOf(rows));
      if (references) await save(`references/${challenge}`, rows, await references());
      table.push(...rows.map((row, i) => [files[i], ...columns.map((column) => row[column])]));
      return files;
    },
    async finish() {
      const text = csvText([['file_name', ...columns], ...table]);
      await writeFile(join(folder, METADATA_FILE), text);
      return {
        name: METADATA_FILE,
        mediaType: 'text/csv',
        sha256: sha256(text),
        fields: [['file_name', 'sc:Text', 'The changed sample, relative to this folder.']],
        fileSet: { encodingFormat: format.mediaType, includes: `changed/*/*.${format.extension}` },
      };
    },
  };
}

/** A row of the table, as it was written whatever a spreadsheet has made of it since. */
export type MetadataRow = Record<string, string | number> & {
  file_name: string;
  challenge: string;
  source_index: number;
};

/** Streams the rows with their files, challenges and samples, the numbers of the `figures` columns and the `texts`. */
export async function* readMetadataRows(
  folder: string,
  { challenges, originals }: Collection,
  figures: readonly string[] = [],
  texts: readonly string[] = [],
): AsyncGenerator<MetadataRow> {
  const path = await fileInside(folder, METADATA_FILE);
  const ids = new Set(challenges.map(({ id }) => id));
  const indices = new Set(originals.map(({ sourceIndex }) => sourceIndex));
  const other = [...figures, ...texts];
  const names = ['file_name', 'challenge', 'source_index', ...other];
  for await (const { line, cells } of readTable(
    path,
    names.map((name) => ({ names: [name], setting: 'its header' })),
  )) {
    const [written, id, index, ...rest] = cells.map(unmarked);
    const file = written.replaceAll('\\', '/');
    if (!file) continue;
    // A spreadsheet takes ids such as 00123456 or 1234e567 for numbers, but leaves them alone in a path.
    const challenge = ids.has(id) ? id : posix.basename(posix.dirname(file));
    const sourceIndex = Number(index.replace(/[.,]0{1,2}$/, '').replace(/[\s.,']/g, '') || Number.NaN);
    if (!ids.has(challenge) || !indices.has(sourceIndex)) {
      const unknown = ids.has(challenge) ? `source_index "${index}"` : `challenge "${id}"`;
      throw new UserError(`Line ${line} of ${path} has the ${unknown}, which the collection does not. ${RESTORE}`);
    }
    const values = other.map((name, i) => [
      name,
      i < figures.length || looksNumeric(rest[i]) ? numberIn(rest[i]) : rest[i],
    ]);
    yield { ...Object.fromEntries(values), file_name: file, challenge, source_index: sourceIndex };
  }
}

/** For each challenge, the file of each changed sample by its place. */
async function readMetadata(folder: string, collection: Collection): Promise<Map<string, Map<number, string>>> {
  const { challenges, originals } = collection;
  const path = join(folder, METADATA_FILE);
  const files = new Map(challenges.map(({ id }) => [id, new Map<number, string>()]));
  const placeOf = new Map(originals.map(({ sourceIndex }, place) => [sourceIndex, place]));
  for await (const row of readMetadataRows(folder, collection)) {
    files.get(row.challenge)?.set(placeOf.get(row.source_index) as number, row.file_name);
  }
  // A missing row would count as a sample that did not flip.
  for (const { id, changed } of challenges) {
    const found = files.get(id)?.size ?? 0;
    if (found === changed) continue;
    throw new UserError(`${path} lists ${count(found)} samples of challenge ${id}, not ${count(changed)}. ${RESTORE}`);
  }
  return files;
}

export async function fileReader(
  folder: string,
  collection: Collection,
  format: FileFormat<unknown, unknown>,
): Promise<SampleReader> {
  const { originals, domain } = collection;
  const { view } = collection.preprocessing;
  const files = await readMetadata(folder, collection);
  const parse = async (name: string): Promise<unknown> => {
    const path = await fileInside(folder, name);
    const bytes =
      (await stat(path)).size > LIMITS.imageBytes
        ? `over ${formatBytes(LIMITS.imageBytes)}`
        : await readFile(path).catch(() => 'no permission');
    const parsed = typeof bytes === 'string' ? { unreadable: bytes } : await format.parse(bytes, view);
    if ('sample' in parsed) return parsed.sample;
    throw new UserError(`${path} is unreadable (${parsed.unreadable}). ${RESTORE}`);
  };
  const kept = new Map<string, unknown>();
  let room = KEPT_BYTES;
  const read = async (name = ''): Promise<unknown> => {
    if (kept.has(name)) return kept.get(name);
    const sample = await parse(name);
    room -= format.bytesOf(sample);
    if (room >= 0) kept.set(name, sample);
    return sample;
  };
  return {
    clean: (places) => Promise.all(places.map((place) => read(originals[place].file))),
    async *changed({ id }) {
      const rows = [...(files.get(id) ?? [])].sort(([a], [b]) => a - b);
      for (const slice of slicesOf(rows, { domain, view })) {
        yield {
          places: slice.map(([place]) => place),
          samples: await Promise.all(slice.map(([, file]) => read(file))),
        };
      }
    },
  };
}
