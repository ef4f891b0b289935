import { basename } from 'node:path';
import { uniqueBy } from '../../../core/collections.js';
import { UserError } from '../../../core/errors.js';
import { LIMITS } from '../../../core/limits.js';
import { foldHeader, requireColumn } from '../../files/columns.js';
import { cellOf, isObject, parseJson, withExactIds } from '../../files/json.js';
import { openParquet } from '../../files/parquet.js';
import { readColumnNames, readTable } from '../../files/table.js';
import { readTextFile } from '../../files/text.js';
import { quoteSome } from '../../files/wording.js';
import type { DataOptions } from '../options.js';
import { chooseColumns, headerMarks } from './columns.js';

/** Any one row of JSON may lack a key. */
const ROWS_SNIFFED = 100;

/** A file's rows, with the cells in the order of `chooseColumns`. */
export interface Rows {
  classNames?: string[];
  read(): AsyncIterable<{ name: string; cells: string[] }>;
}

function keysOf(where: string, names: string[], options: DataOptions): string[] {
  return chooseColumns(where, names, options).map((column) => names[requireColumn(where, names, column)]);
}

async function delimitedRows(path: string, options: DataOptions): Promise<Rows> {
  const columns = chooseColumns(path, await readColumnNames(path, headerMarks(options), options.header), options);
  return {
    async *read() {
      for await (const { line, cells } of readTable(path, columns, options.header)) {
        yield { name: `${basename(path)}, line ${line}`, cells };
      }
    },
  };
}

async function parquetRows(path: string, options: DataOptions): Promise<Rows> {
  const file = await openParquet(path);
  const keys = keysOf(path, file.columns, options);
  return {
    classNames: file.features.get(keys[0])?.names,
    async *read() {
      let index = 0;
      for await (const row of file.rows([...new Set(keys)])) {
        yield { name: `${basename(path)}#${index++}`, cells: keys.map((key) => cellOf(row[key], path, key)) };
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

/** A list of objects, or lists under the names of tasks. JSON lines are often called .json too. */
async function jsonRows(path: string, options: DataOptions, isPair: () => Promise<boolean>): Promise<Rows> {
  const text = withExactIds(await readTextFile(path, LIMITS.jsonBytes)).trim();
  const content = parseJson(path, /^\{.*\}\s*\n\s*\{/.test(text) ? `[${text.split(/\n\s*/)}]` : text);
  const task = isObject(content) ? chooseTask(path, content, options.task, await isPair()) : undefined;
  const rows = isObject(content) ? content[task as string] : content;
  if (!isRowList(rows)) throw new UserError(`${path} holds no list of objects. Give one object for each sample.`);
  // A benchmark's columns have its own names, whatever the user's data calls them.
  const isForeign = task && ![options.textColumns ?? []].flat().every((name) => name in rows[0]);
  const own = isForeign ? { groups: options.groups } : options;
  const keys = keysOf(path, uniqueBy(rows.slice(0, ROWS_SNIFFED).flatMap(Object.keys), foldHeader), own);
  return {
    async *read() {
      for (const [index, row] of rows.entries()) {
        const own = new Map(Object.entries(row).map(([key, value]) => [foldHeader(key), value]));
        const cells = keys.map((key) => cellOf(own.get(foldHeader(key)), path, key));
        yield { name: `${basename(path)}#${index}`, cells };
      }
    },
  };
}

/** `isPair` says whether the run's own data has pairs. */
export function openRows(path: string, options: DataOptions, isPair: () => Promise<boolean>): Promise<Rows> {
  if (/\.(parquet|pq)$/i.test(path)) return parquetRows(path, options);
  return /\.json(\.gz)?$/i.test(path) ? jsonRows(path, options, isPair) : delimitedRows(path, options);
}
