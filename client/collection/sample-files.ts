import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { slicesOf } from '../../activities/jobs/lab.js';
import { UserError } from '../../core/errors.js';
import { count } from '../../core/format.js';
import { sha256 } from '../../core/hash.js';
import type { FileFormat } from '../../domains/domain.js';
import { readTable } from '../../domains/files/table.js';
import { CHANGE_COLUMNS, type OriginalRow, RESTORE, type SampleReader, type SampleWriter } from './layout.js';
import { type Collection, fileInside } from './manifest.js';

const METADATA_FILE = 'metadata.csv';
const MAX_SAMPLE_BYTES = 256 << 20;

/** A file for each sample, and a table that lists the changed ones. */
export function fileWriter(folder: string, format: FileFormat<unknown, unknown>): SampleWriter {
  const table: (string | number)[][] = [];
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
      table.push(...rows.map((row, i) => [files[i], ...CHANGE_COLUMNS.map((column) => row[column])]));
    },
    async finish() {
      const text = stringify(table, { header: true, columns: ['file_name', ...CHANGE_COLUMNS] });
      await writeFile(join(folder, METADATA_FILE), text);
      return {
        name: METADATA_FILE,
        mediaType: 'text/csv',
        sha256: sha256(text),
        fields: [['file_name', 'sc:Text', 'The changed sample, relative to this folder.']],
        fileSet: { mediaType: format.mediaType, includes: `changed/*/*.${format.extension}` },
      };
    },
  };
}

/** For each challenge, the file of each changed sample by its place. */
async function readMetadata(
  folder: string,
  { challenges, originals }: Collection,
): Promise<Map<string, Map<number, string>>> {
  const path = await fileInside(folder, METADATA_FILE);
  const files = new Map(challenges.map(({ id }) => [id, new Map<number, string>()]));
  const placeOf = new Map(originals.map(({ sourceIndex }, place) => [sourceIndex, place]));
  const columns = ['file_name', 'challenge', 'source_index'].map((name) => ({ names: [name], setting: 'its header' }));
  for await (const { line, cells } of readTable(path, columns)) {
    const [file, id, sourceIndex] = cells;
    if (!file) continue;
    // A spreadsheet takes ids such as 00123456 or 1234e567 for numbers, but leaves them alone in a path.
    const own = files.get(id) ?? files.get(posix.basename(posix.dirname(file.replaceAll('\\', '/'))));
    const place = placeOf.get(Number(sourceIndex.replace(/[.,]0{1,2}$/, '').replace(/[\s.,']/g, '') || Number.NaN));
    if (!own || place === undefined) {
      const unknown = own ? `source_index "${sourceIndex}"` : `challenge "${id}"`;
      throw new UserError(`Line ${line} of ${path} has the ${unknown}, which the collection does not. ${RESTORE}`);
    }
    own.set(place, file);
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
  const read = async (name = ''): Promise<unknown> => {
    const path = await fileInside(folder, name);
    const bytes =
      (await stat(path)).size > MAX_SAMPLE_BYTES ? 'over 256 MiB' : await readFile(path).catch(() => 'no permission');
    const parsed = typeof bytes === 'string' ? { unreadable: bytes } : await format.parse(bytes, view);
    if ('sample' in parsed) return parsed.sample;
    throw new UserError(`${path} is unreadable (${parsed.unreadable}). ${RESTORE}`);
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
