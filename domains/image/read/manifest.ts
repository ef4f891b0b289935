import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LIMITS } from '../../../core/config/limits.js';
import { UserError } from '../../../core/util/errors.js';
import { COLLECTION_FILE, fileInside } from '../../../files/inside.js';
import { isJsonLines, readJsonLines } from '../../../files/json.js';
import { cleanLabel, surveyLabels } from '../../../files/labels.js';
import { type Column, foldHeader, groupColumn, hasColumn, requireColumn } from '../../../files/tables/columns.js';
import { readColumnNames, readTable } from '../../../files/tables/stream.js';
import type { SampleTable, Truths } from '../../../files/tables/truth-columns.js';
import type { ImageView } from '../image.js';
import { decodeFile, findLabels, labelColumn, locateFile } from './records.js';
import type { SourceOptions, SourceReader, StoredRecord } from './source.js';
import type { Decoded } from './stored-pixels.js';
import { withTruth } from './truths.js';
import { UnreadableSample } from './unreadable.js';

const PATH_COLUMNS = ['file_name', 'path', 'image', 'file_path', 'image_path', 'file', 'image_name', 'img', 'img_path'];

export function pathColumnOf({ imageColumn }: SourceOptions): Column {
  return { names: imageColumn ? [imageColumn] : PATH_COLUMNS, setting: 'data.imageColumn' };
}

function asUnreadable(error: unknown): never {
  throw error instanceof UserError ? new UnreadableSample(error.message) : error;
}

/** Any one row of a JSONL file may lack a key, so its columns are those of all rows up to the first with a label. */
async function columnNames(path: string, pathColumn: Column, options: SourceOptions): Promise<string[]> {
  const label = labelColumn(options);
  if (!isJsonLines(path)) return readColumnNames(path, [pathColumn, label], undefined, options.charset);
  const keys = new Map<string, string>();
  for await (const { fields } of readJsonLines(path, LIMITS.streamedBytes, options.charset)) {
    for (const key of Object.keys(fields)) keys.set(foldHeader(key), key);
    if ([pathColumn, label].every((column) => hasColumn([...keys.values()], column))) break;
  }
  return keys.size > 0 ? [...keys.values()] : readColumnNames(path, [], undefined, options.charset);
}

/** A CSV, TSV or JSONL table with a path, and perhaps a label, in each row. Paths are relative to the table. */
export function manifestReader(path: string, options: SourceOptions): SourceReader {
  const folder = dirname(path);
  const pathColumn = pathColumnOf(options);
  const isCollection = existsSync(join(folder, COLLECTION_FILE));
  const locate = (file: string): Promise<string> =>
    isCollection ? fileInside(folder, file) : locateFile(folder, file);
  const { groups = [], charset } = options;
  const rows = (more: Column[]) => readTable(path, [pathColumn, ...more], undefined, charset);

  async function* records(labels: Column[], truths?: Truths): AsyncGenerator<StoredRecord> {
    let position = 0;
    const columns = [...groups.map(groupColumn), ...labels];
    for await (const { line, cells } of rows(columns)) {
      const file = cells[0];
      const decode = async (view?: ImageView): Promise<Decoded> => {
        if (!file) throw new UnreadableSample('the row has no path');
        if (/^[a-z][a-z\d]+:\/\//i.test(file)) throw new UnreadableSample('a URL is not fetched; list a local file');
        return decodeFile(await locate(file).catch(asUnreadable), view);
      };
      const record = {
        position: position++,
        name: file.replaceAll('\\', '/') || `line ${line}`,
        groups: Object.fromEntries(groups.map((name, i) => [name, cells[1 + i]])),
        decode,
      };
      const own = cells.slice(1 + groups.length);
      // A row without a path, such as one of units or totals, must not add a class.
      if (!file || labels.length === 0) yield { ...record, label: '' };
      else yield withTruth(record, truths ? truths.read(own) : cleanLabel(own[0]));
    }
  }
  return {
    async open() {
      const names = await columnNames(path, pathColumn, options);
      const image = names[requireColumn(path, names, pathColumn)];
      const table: SampleTable = {
        path,
        names,
        taken: [image, ...groups],
        async *read(columns) {
          for await (const { cells } of rows(columns)) if (cells[0]) yield cells.slice(1);
        },
      };
      const { truths, place } = await findLabels(table, options);
      if (truths) {
        const { labels, classNames, columns } = truths;
        return { labels, classNames, hasTruths: true, records: () => records(columns, truths) };
      }
      const label = place === undefined ? [] : [labelColumn(options)];
      return { labels: await surveyLabels(path, records(label), label.length > 0), records: () => records(label) };
    },
    async *files() {
      yield path;
      for await (const { cells } of rows([])) if (cells[0]) yield await locateFile(folder, cells[0]);
    },
  };
}
