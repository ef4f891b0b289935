import { basename, dirname } from 'node:path';
import { UserError } from '../../../core/errors.js';
import { type Column, findColumn, groupColumn, requireColumn } from '../../files/columns.js';
import { cleanLabel, surveyLabels } from '../../files/labels.js';
import { openParquet, type ParquetFile } from '../../files/parquet.js';
import { UnreadableSample } from '../../files/unreadable.js';
import { decodeImage } from '../codec.js';
import type { Image } from '../image.js';
import { decodeFile, labelColumn, locateFile, makeRecord } from './records.js';
import type { SourceOptions, SourceReader, SourceRecord } from './source.js';

interface Shard {
  path: string;
  file: ParquetFile;
  imageKey: string;
  labelKey: string;
  classNames?: string[];
  /** Whether the class names are themselves numbers, as where the data came from folders `0` to `11`. */
  numberedClasses: boolean;
}

/** A column by its name, else the only one that Hugging Face's metadata gives the right type. */
function chooseColumn(path: string, file: ParquetFile, column: Column, type: string, named: boolean): string {
  const typed = file.columns.filter((name) => file.features.get(name)?._type === type);
  if (!named && typed.length === 1 && findColumn(file.columns, column) === undefined) return typed[0];
  return file.columns[requireColumn(path, file.columns, column)];
}

async function openShard(path: string, options: SourceOptions): Promise<Shard> {
  const file = await openParquet(path);
  const names = options.imageColumn ? [options.imageColumn] : ['image', 'img', 'image_bytes'];
  const imageKey = chooseColumn(path, file, { names, setting: 'data.imageColumn' }, 'Image', !!options.imageColumn);
  const labelKey = chooseColumn(path, file, labelColumn(options), 'ClassLabel', !!options.labelColumn);
  const classNames = file.features.get(labelKey)?.names;
  const numberedClasses = classNames?.every((name) => /^\d+$/.test(name)) ?? false;
  return { path, file, imageKey, labelKey, classNames, numberedClasses };
}

function labelOf(shard: Shard, cell: unknown): string {
  if (cell === null || cell === undefined) return '';
  if (cell instanceof Uint8Array) return cleanLabel(Buffer.from(cell).toString());
  if (typeof cell === 'string') return cleanLabel(cell);
  if (typeof cell === 'object') {
    throw new UserError(
      `The column ${shard.labelKey} of ${shard.path} holds lists or structures. Name a column with one class for ` +
        'each image in data.labelColumn.',
    );
  }
  const index = Number(cell);
  // Hugging Face marks a withheld label with -1.
  if (!(index >= 0)) return '';
  // An index would be mistaken for one of the numbers that name the classes.
  return (shard.numberedClasses ? shard.classNames?.[index] : undefined) ?? String(index);
}

function groupOf({ file }: Shard, key: string, cell: unknown): string {
  const text = cell instanceof Uint8Array ? Buffer.from(cell).toString() : String(cell ?? '');
  return (text && file.features.get(key)?.names?.[Number(text)]) || text.trim();
}

/** The cell is Hugging Face's `{ bytes, path }`, or either of the two on its own. */
function imageParts(cell: unknown): { bytes?: unknown; path?: unknown } {
  if (cell instanceof Uint8Array) return { bytes: cell };
  return typeof cell === 'object' && cell !== null ? cell : { path: cell };
}

async function decodeCell(shard: Shard, cell: unknown): Promise<Image> {
  const { bytes, path } = imageParts(cell);
  if (bytes instanceof Uint8Array) return decodeImage(bytes);
  if (typeof path === 'string' && path) return decodeFile(await locateFile(dirname(shard.path), path));
  throw new UnreadableSample(`the column ${shard.imageKey} holds no image file in this row`);
}

/** One Parquet file, or the shards of one split in order. */
export function parquetReader(paths: string[], options: SourceOptions): SourceReader {
  async function* records(): AsyncGenerator<SourceRecord> {
    let position = 0;
    for (const path of paths) {
      const shard = await openShard(path, options);
      let index = 0;
      const { columns } = shard.file;
      const groups = (options.groups ?? []).map((name) => [
        name,
        columns[requireColumn(path, columns, groupColumn(name))],
      ]);
      const keys = new Set([shard.imageKey, shard.labelKey, ...groups.map(([, key]) => key)]);
      for await (const row of shard.file.rows([...keys])) {
        const label = labelOf(shard, row[shard.labelKey]);
        const record = makeRecord(position++, `${basename(path)}#${index++}`, label, () =>
          decodeCell(shard, row[shard.imageKey]),
        );
        yield {
          ...record,
          groups: Object.fromEntries(groups.map(([name, key]) => [name, groupOf(shard, key, row[key])])),
        };
      }
    }
  }

  async function* labels(first: Shard): AsyncGenerator<{ label: string }> {
    for (const path of paths) {
      const shard = await openShard(path, options);
      if (JSON.stringify(shard.classNames) !== JSON.stringify(first.classNames)) {
        throw new UserError(`${path} and ${first.path} list different classes. Keep one data set in a folder.`);
      }
      for await (const row of shard.file.rows([shard.labelKey])) yield { label: labelOf(shard, row[shard.labelKey]) };
    }
  }

  return {
    async open() {
      const first = await openShard(paths[0], options);
      const survey = await surveyLabels(paths.length > 1 ? dirname(first.path) : first.path, labels(first));
      return { format: 'Parquet', classNames: first.classNames, ...survey, records };
    },
    files: () => paths,
  };
}
