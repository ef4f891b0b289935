import { createHash } from 'node:crypto';
import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { formatBytes, LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { sha256 } from '../../core/util/hash.js';
import type { RecordFormat } from '../../domains/domain.js';
import { slicesOf } from '../../engine/loaded/datasets.js';
import { fileInside } from '../../files/inside.js';
import { parseJson } from '../../files/json.js';
import { readLines, readTextFile } from '../../files/text.js';
import { LoadCache } from '../../system/cache.js';
import type { Collection } from './manifest.js';
import {
  CHANGE_COLUMNS,
  type ChangeColumn,
  changeColumnsOf,
  type OriginalRow,
  RESTORE,
  type SampleReader,
  type SampleWriter,
} from './samples.js';

export const CHANGED_FILE = 'changed.jsonl';
export const ORIGINALS_FILE = 'originals.jsonl';

const ORIGINAL_COLUMNS = ['label', 'source_index', 'prediction'] as const;
const PREFIX = 'sample_';
/** A sample's column of such a name is written with one more prefix. */
const clashingWith = (columns: readonly string[]): RegExp =>
  new RegExp(`^(${PREFIX})*(${columns.join('|')}|shared_file)$`);

/** It tells Hugging Face's `datasets` which files hold samples. */
const DATASET_CARD = `---
configs:
- config_name: changed
  default: true
  data_files: [{ split: test, path: ${CHANGED_FILE} }]
- config_name: originals
  data_files: [{ split: test, path: ${ORIGINALS_FILE} }]
---

Held-out samples, clean and under the changes that collection.json lists. The terms of the original data apply.
`;

function croissantType(value: unknown): string | null {
  if (typeof value === 'string') return 'sc:Text';
  return typeof value === 'number' ? 'sc:Float' : null;
}

/** A line of JSON for each sample. */
export function recordWriter(
  folder: string,
  format: RecordFormat<unknown, unknown>,
  view: unknown,
  changeColumns: readonly ChangeColumn[] = CHANGE_COLUMNS,
): SampleWriter {
  const clashing = clashingWith(changeColumns);
  const sharedFiles = new WeakMap<object, string>();
  const types = new Map<string, string | null>();
  const digest = createHash('sha256');

  const saveShared = async (shared: object): Promise<string> => {
    const known = sharedFiles.get(shared);
    if (known) return known;
    const text = JSON.stringify(shared);
    const file = `shared/${sha256(text).slice(0, 16)}.json`;
    await mkdir(dirname(join(folder, file)), { recursive: true });
    await writeFile(join(folder, file), text);
    sharedFiles.set(shared, file);
    return file;
  };

  const append = async <Row extends OriginalRow>(
    file: string,
    rows: Row[],
    own: readonly (keyof Row)[],
  ): Promise<string> => {
    let text = '';
    for (const row of rows) {
      const { columns, shared } = format.toRecord(row.sample, view);
      const cells = Object.entries(columns).map(
        ([name, value]) => [clashing.test(name) ? PREFIX + name : name, value] as const,
      );
      for (const [name, value] of cells) if (!types.get(name)) types.set(name, croissantType(value));
      const line = JSON.stringify({
        ...Object.fromEntries([...cells, ...own.map((name) => [name, row[name]])]),
        shared_file: shared && (await saveShared(shared)),
      });
      if (line.length > LIMITS.rowBytes) {
        throw new UserError(
          `Sample ${row.source_index} takes over ${formatBytes(LIMITS.rowBytes)} as JSON, which a replay could not read. Run on shorter samples.`,
        );
      }
      text += `${line}\n`;
    }
    await appendFile(join(folder, file), text);
    return text;
  };

  return {
    async originals(rows) {
      await append(ORIGINALS_FILE, rows, ORIGINAL_COLUMNS);
      return rows.map(() => undefined);
    },
    async changed(rows) {
      digest.update(await append(CHANGED_FILE, rows, changeColumns));
      return rows.map(() => undefined);
    },
    async finish() {
      await appendFile(join(folder, CHANGED_FILE), '');
      await writeFile(join(folder, 'README.md'), DATASET_CARD);
      return {
        name: CHANGED_FILE,
        mediaType: 'application/jsonlines',
        sha256: digest.digest('hex'),
        fields: [...types].flatMap(([name, type]) => (type ? [[name, type, 'Of the changed sample.']] : [])),
      };
    },
  };
}

const lineSchema = z.looseObject({
  source_index: z.number(),
  challenge: z.string().optional(),
  shared_file: z.string().nullish(),
});

export function parsedJson<T>(where: string, text: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(parseJson(where, text.trim()));
  } catch {
    throw new UserError(`${where} is damaged or cut short. ${RESTORE}`);
  }
}

export async function recordReader(
  folder: string,
  collection: Collection,
  format: RecordFormat<unknown, unknown>,
): Promise<SampleReader> {
  const { view } = collection.preprocessing;
  const placeOf = new Map(collection.originals.map(({ sourceIndex }, place) => [sourceIndex, place]));
  const ownColumns = [...changeColumnsOf(collection), 'shared_file'];
  const clashing = clashingWith(ownColumns);
  const sharedParts = new LoadCache<object>(4);
  const readShared = (file: string): Promise<object> =>
    sharedParts.get(file, async () => {
      const path = await fileInside(folder, file);
      const anyObject = z.custom<object>((value) => typeof value === 'object' && value !== null);
      return parsedJson(path, await readTextFile(path, LIMITS.jsonBytes), anyObject);
    });

  /** By place. A missing line would count as a sample that did not flip, so their number is checked. */
  async function readSamples(file: string, expected: number, id?: string): Promise<Map<number, unknown>> {
    const path = await fileInside(folder, file);
    const samples = new Map<number, unknown>();
    let number = 0;
    for await (const text of readLines(path)) {
      const where = `Line ${++number} of ${path}`;
      if (!text.trim() || !text.includes(id ?? '')) continue;
      const line = parsedJson(where, text, lineSchema);
      if (line.challenge !== id) continue;
      const place = placeOf.get(line.source_index);
      if (place === undefined) {
        throw new UserError(
          `${where} has the source_index ${line.source_index}, which the collection does not. ${RESTORE}`,
        );
      }
      const cells = Object.entries(line)
        .filter(([name]) => !ownColumns.includes(name))
        .map(([name, value]) => [clashing.test(name) ? name.slice(PREFIX.length) : name, value]);
      const shared = line.shared_file ? await readShared(line.shared_file) : undefined;
      const parsed = format.fromRecord({ columns: Object.fromEntries(cells), shared }, view);
      if ('unreadable' in parsed) throw new UserError(`${where} is unreadable (${parsed.unreadable}). ${RESTORE}`);
      samples.set(place, parsed.sample);
    }
    if (samples.size === expected) return samples;
    const whose = id ? ` of challenge ${id}` : '';
    throw new UserError(`${path} lists ${count(samples.size)} samples${whose}, not ${count(expected)}. ${RESTORE}`);
  }

  const originals = await readSamples(ORIGINALS_FILE, collection.originals.length);
  return {
    clean: async (places) => places.map((place) => originals.get(place)),
    async *changed({ id, changed }) {
      const rows = [...(await readSamples(CHANGED_FILE, changed, id))].sort(([a], [b]) => a - b);
      for (const slice of slicesOf(rows, { domain: collection.domain, view })) {
        yield { places: slice.map(([place]) => place), samples: slice.map(([, sample]) => sample) };
      }
    },
  };
}
