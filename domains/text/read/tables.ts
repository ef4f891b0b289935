import { basename } from 'node:path';
import { LIMITS } from '../../../core/config/limits.js';
import { uniqueBy } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { charsetOf } from '../../../files/charset.js';
import { cellReaderOf, isObject, parseJson, parseObject, withExactIds } from '../../../files/json.js';
import { type Column, foldHeader, hasColumn, requireColumn } from '../../../files/tables/columns.js';
import { openParquet } from '../../../files/tables/parquet.js';
import { readColumnNames, readTable } from '../../../files/tables/stream.js';
import { readTextFile } from '../../../files/text.js';
import { quoteSome } from '../../../files/wording.js';
import { labelColumn, type ReadOptions, textMark } from './columns.js';

export interface Row {
  name: string;
  cells: string[];
  /** Why its label cannot be read. */
  unreadable?: string;
}

/** A file with named columns. */
export interface Table {
  names: string[];
  /** The settings that apply to this file. */
  options: ReadOptions;
  classNamesOf?(column: string): string[] | undefined;
  read(columns: Column[]): AsyncIterable<Row>;
}

function keysOf(where: string, names: string[], columns: Column[]): string[] {
  return columns.map((column) => names[requireColumn(where, names, column)]);
}

async function delimitedTable(path: string, options: ReadOptions): Promise<Table> {
  const charset = charsetOf(options);
  const [label, text] = [labelColumn(options), textMark(options)];
  const headerWith = (marks: Column[]): Promise<string[]> => readColumnNames(path, marks, options.header, charset);
  const nearest = await headerWith([label, text]);
  const bare = hasColumn(nearest, label) && hasColumn(nearest, text) ? nearest : await headerWith([text]);
  return {
    names: hasColumn(bare, text) ? bare : nearest,
    options,
    async *read(columns) {
      for await (const { line, cells } of readTable(path, columns, options.header, charset)) {
        yield { name: `${basename(path)}, line ${line}`, cells };
      }
    },
  };
}

async function parquetTable(path: string, options: ReadOptions): Promise<Table> {
  const file = await openParquet(path);
  return {
    names: file.columns,
    options,
    classNamesOf: (column) => (file.features.get(column)?.feature ?? file.features.get(column))?.names,
    async *read(columns) {
      const keys = keysOf(path, file.columns, columns);
      let index = 0;
      for await (const row of file.rows([...new Set(keys)])) {
        yield {
          name: `${basename(path)}#${index++}`,
          cells: keys.map((key, i) => cellReaderOf(columns[i])(row[key], path, key)),
        };
      }
    },
  };
}

const isRowList = (value: unknown): value is Record<string, unknown>[] =>
  Array.isArray(value) && value.length > 0 && value.every(isObject);

/** Left to itself, it takes the only task, or the only one of single sentences for data that has no pairs. */
function chooseTask(path: string, tasks: Record<string, unknown>, task: string | undefined, isPair: boolean): string {
  const names = Object.keys(tasks).filter((name) => isRowList(tasks[name]));
  const fitting = names.length > 1 && !isPair ? names.filter((name) => name === 'sst2') : names;
  const chosen = task ? names.filter((name) => name === task) : fitting;
  if (chosen.length === 1) return chosen[0];
  if (names.length === 0) throw new UserError(`${path} holds no list of objects. Give one object for each sample.`);
  throw new UserError(`${path} holds the tasks ${quoteSome(names)}. Set data.task to one of them.`);
}

/** Hugging Face's `to_json` writes an object on each line, and calls the file .json. */
async function jsonContent(path: string, options: ReadOptions): Promise<unknown> {
  const text = withExactIds(await readTextFile(path, LIMITS.jsonBytes, charsetOf(options)));
  if (!/^\{.*\}\s*\n\s*\{/.test(text.trimStart())) return parseJson(path, text);
  return text.split('\n').flatMap((line, at) => (line.trim() ? [parseObject(`${path}, line ${at + 1}`, line)] : []));
}

/** A list of objects, or lists under the names of tasks. */
async function jsonTable(path: string, options: ReadOptions, isPair: () => Promise<boolean>): Promise<Table> {
  const content = await jsonContent(path, options);
  const task = isObject(content) ? chooseTask(path, content, options.task, await isPair()) : undefined;
  const rows = isObject(content) ? content[task as string] : content;
  if (!isRowList(rows)) throw new UserError(`${path} holds no list of objects. Give one object for each sample.`);
  // A benchmark's columns have its own names, whatever the user's data calls them.
  const isForeign = task && ![options.textColumns ?? []].flat().every((name) => name in rows[0]);
  // Any one row may lack a key.
  const names = uniqueBy([...new Set(rows.flatMap(Object.keys))], foldHeader);
  return {
    names,
    options: isForeign ? { groups: options.groups, labelled: options.labelled } : options,
    async *read(columns) {
      const keys = keysOf(path, names, columns);
      for (const [index, row] of rows.entries()) {
        const own = new Map(Object.entries(row).map(([key, value]) => [foldHeader(key), value]));
        const cells = keys.map((key, i) => cellReaderOf(columns[i])(own.get(foldHeader(key)), path, key));
        yield { name: `${basename(path)}#${index}`, cells };
      }
    },
  };
}

/** `isPair` says whether the run's own data has pairs. */
export function openTable(path: string, options: ReadOptions, isPair: () => Promise<boolean>): Promise<Table> {
  if (/\.(parquet|pq)$/i.test(path)) return parquetTable(path, options);
  return /\.json(\.gz)?$/i.test(path) ? jsonTable(path, options, isPair) : delimitedTable(path, options);
}
