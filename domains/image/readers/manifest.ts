import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '../../../core/errors.js';
import { type Column, groupColumn } from '../../files/columns.js';
import { COLLECTION_FILE, fileInside } from '../../files/inside.js';
import { cleanLabel, surveyLabels } from '../../files/labels.js';
import { readTable } from '../../files/table.js';
import { UnreadableSample } from '../../files/unreadable.js';
import { decodeFile, labelColumn, locateFile, makeRecord } from './records.js';
import type { SourceOptions, SourceReader, SourceRecord } from './source.js';

const PATH_COLUMNS = ['file_name', 'path', 'image', 'file_path', 'image_path', 'file', 'image_name', 'img', 'img_path'];

function asUnreadable(error: unknown): never {
  throw error instanceof UserError ? new UnreadableSample(error.message) : error;
}

/** A CSV, TSV or JSONL table with a path and a label in each row. Paths are relative to the table. */
export function manifestReader(path: string, options: SourceOptions): SourceReader {
  const folder = dirname(path);
  const pathColumn: Column = {
    names: options.imageColumn ? [options.imageColumn] : PATH_COLUMNS,
    setting: 'data.imageColumn',
  };
  const isCollection = existsSync(join(folder, COLLECTION_FILE));
  const locate = (file: string): Promise<string> =>
    isCollection ? fileInside(folder, file) : locateFile(folder, file);
  const { groups = [] } = options;
  const rows = () => readTable(path, [pathColumn, labelColumn(options), ...groups.map(groupColumn)]);

  async function* records(): AsyncGenerator<SourceRecord> {
    let position = 0;
    for await (const { line, cells } of rows()) {
      const file = cells[0];
      // A row without a path, such as one of units or totals, must not add a class.
      const label = file ? cleanLabel(cells[1]) : '';
      const record = makeRecord(position++, file.replaceAll('\\', '/') || `line ${line}`, label, async () => {
        if (!file) throw new UnreadableSample('the row has no path');
        if (/^[a-z][a-z\d]+:\/\//i.test(file)) throw new UnreadableSample('a URL is not fetched; list a local file');
        return decodeFile(await locate(file).catch(asUnreadable));
      });
      yield { ...record, groups: Object.fromEntries(groups.map((name, i) => [name, cells[2 + i]])) };
    }
  }
  return {
    open: async () => ({ format: 'manifest', ...(await surveyLabels(path, records())), records }),
    async *files() {
      yield path;
      for await (const { cells } of rows()) if (cells[0]) yield await locateFile(folder, cells[0]);
    },
  };
}
