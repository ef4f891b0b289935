import { basename, dirname } from 'node:path';
import { OtherTask, UserError } from '../../../core/util/errors.js';
import { listCellOf } from '../../../files/json.js';
import { cleanLabel, surveyLabels } from '../../../files/labels.js';
import { type Column, groupColumn, hasColumn, requireColumn } from '../../../files/tables/columns.js';
import { openParquet, type ParquetFile } from '../../../files/tables/parquet.js';
import type { SampleTable, Truths } from '../../../files/tables/truth-columns.js';
import type { ImageView } from '../image.js';
import { decodeStored } from './codec.js';
import { decodeFile, findLabels, labelColumn, locateFile } from './records.js';
import type { SourceOptions, SourceReader, StoredRecord } from './source.js';
import type { Decoded } from './stored-pixels.js';
import { withTruth } from './truths.js';
import { UnreadableSample } from './unreadable.js';

interface Shard {
  path: string;
  file: ParquetFile;
  imageKey: string;
  /** Absent in unlabelled data. */
  labelKey?: string;
  /** In its place, for numbers or sets of labels. */
  truths?: Truths;
  classNames?: string[];
  /** Whether the class names are themselves numbers, as where the data came from folders `0` to `11`. */
  numberedClasses: boolean;
}

/** Where no column has a usual name, the only one that Hugging Face's metadata gives the right type. */
function typedColumn(file: ParquetFile, column: Column, type: string, named: string | undefined): string | undefined {
  const typed = file.columns.filter((name) => file.features.get(name)?._type === type);
  return !named && typed.length === 1 && !hasColumn(file.columns, column) ? typed[0] : named;
}

const keysOf = (path: string, file: ParquetFile, columns: Column[]): string[] =>
  columns.map((column) => file.columns[requireColumn(path, file.columns, column)]);

async function openShard(path: string, options: SourceOptions): Promise<Shard> {
  const file = await openParquet(path);
  const imageColumn = (name?: string): Column => ({
    names: name ? [name] : ['image', 'img', 'image_bytes'],
    setting: 'data.imageColumn',
  });
  const imageName = typedColumn(file, imageColumn(), 'Image', options.imageColumn);
  const imageKey = file.columns[requireColumn(path, file.columns, imageColumn(imageName))];
  const labelName = typedColumn(file, labelColumn(options), 'ClassLabel', options.labelColumn);
  const table: SampleTable = {
    path,
    names: file.columns,
    taken: [imageKey, ...(options.groups ?? [])],
    classNamesOf: (column) => (file.features.get(column)?.feature ?? file.features.get(column))?.names,
    async *read(columns) {
      const keys = keysOf(path, file, columns);
      for await (const row of file.rows(keys)) yield keys.map((key) => listCellOf(row[key], path, key));
    },
  };
  const { truths, place: labelAt } = await findLabels(table, {
    ...options,
    labelColumn: options.truths ? options.labelColumn : labelName,
  });
  const labelKey = labelAt === undefined ? undefined : file.columns[labelAt];
  const classNames = labelKey === undefined ? undefined : file.features.get(labelKey)?.names;
  const numberedClasses = classNames?.every((name) => /^\d+$/.test(name)) ?? false;
  return { path, file, imageKey, labelKey, truths, classNames, numberedClasses };
}

function labelOf(shard: Shard, row: Record<string, unknown>): string {
  const cell = shard.labelKey === undefined ? undefined : row[shard.labelKey];
  if (cell === null || cell === undefined) return '';
  if (cell instanceof Uint8Array) return cleanLabel(Buffer.from(cell).toString());
  if (typeof cell === 'string') return cleanLabel(cell);
  if (typeof cell === 'object') {
    const problem = `The column ${shard.labelKey} of ${shard.path} holds lists or structures. Name a column with one class for each image in data.labelColumn`;
    throw Array.isArray(cell)
      ? new OtherTask('multi-label', `${problem}, or set "task: multi-label".`)
      : new UserError(`${problem}.`);
  }
  const index = Number(cell);
  // Hugging Face marks a withheld class with -1. In a plain column of numbers, that may be a class.
  if (Number.isNaN(index) || (index < 0 && shard.classNames)) return '';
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

async function decodeCell(shard: Shard, cell: unknown, view?: ImageView): Promise<Decoded> {
  const { bytes, path } = imageParts(cell);
  if (bytes instanceof Uint8Array) return decodeStored(bytes, { view });
  if (typeof path === 'string' && path) return decodeFile(await locateFile(dirname(shard.path), path), view);
  throw new UnreadableSample(`the column ${shard.imageKey} holds no image file in this row`);
}

/** One Parquet file, or the shards of one split in order. */
export function parquetReader(paths: string[], options: SourceOptions): SourceReader {
  async function* records(): AsyncGenerator<StoredRecord> {
    let position = 0;
    for (const path of paths) {
      const shard = await openShard(path, options);
      let index = 0;
      const { columns } = shard.file;
      const keyOf = (name: string): string => columns[requireColumn(path, columns, groupColumn(name))];
      const groups = (options.groups ?? []).map((name) => [name, keyOf(name)]);
      const truthKeys = keysOf(path, shard.file, shard.truths?.columns ?? []);
      const keys = new Set([
        shard.imageKey,
        shard.labelKey ?? shard.imageKey,
        ...truthKeys,
        ...groups.map(([, key]) => key),
      ]);
      for await (const row of shard.file.rows([...keys])) {
        const record = {
          position: position++,
          name: `${basename(path)}#${index++}`,
          decode: (view?: ImageView) => decodeCell(shard, row[shard.imageKey], view),
          groups: Object.fromEntries(groups.map(([name, key]) => [name, groupOf(shard, key, row[key])])),
        };
        const cells = truthKeys.map((key) => listCellOf(row[key], path, key));
        yield withTruth(record, shard.truths?.read(cells) ?? labelOf(shard, row));
      }
    }
  }

  async function* labels(first: Shard): AsyncGenerator<{ label: string }> {
    for (const path of paths) {
      const shard = await openShard(path, options);
      const isLabelledAlike = (shard.labelKey === undefined) === (first.labelKey === undefined);
      if (!isLabelledAlike || JSON.stringify(shard.classNames) !== JSON.stringify(first.classNames)) {
        throw new UserError(`${path} and ${first.path} list different classes. Keep one data set in a folder.`);
      }
      if (shard.labelKey === undefined) for (let row = 0; row < shard.file.rowCount; row++) yield { label: '' };
      else for await (const row of shard.file.rows([shard.labelKey])) yield { label: labelOf(shard, row) };
    }
  }

  async function truthLabels(first: Shard, own: Truths): Promise<Pick<Truths, 'labels' | 'classNames'>> {
    const found = new Set(own.labels);
    for (const path of paths.slice(1)) {
      const { truths } = await openShard(path, options);
      if (!truths || String(truths.classNames) !== String(own.classNames)) {
        throw new UserError(`${path} and ${first.path} list different classes. Keep one data set in a folder.`);
      }
      for (const label of truths.labels) found.add(label);
    }
    return { labels: [...found], classNames: own.classNames };
  }

  return {
    async open() {
      const first = await openShard(paths[0], options);
      if (first.truths) return { ...(await truthLabels(first, first.truths)), hasTruths: true, records };
      const where = paths.length > 1 ? dirname(first.path) : first.path;
      const found = await surveyLabels(where, labels(first), first.labelKey !== undefined);
      return { classNames: first.classNames, labels: found, records };
    },
    files: () => paths,
  };
}
