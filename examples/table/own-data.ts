import { join } from 'node:path';
import { UserError } from '../../core/util/errors.js';
import { Random } from '../../core/util/random.js';
import { dataOptions } from '../../domains/table/options.js';
import { holdsText, isKey } from '../../domains/table/read/column-kinds.js';
import { readLabelledTable } from '../../domains/table/read/labelled-table.js';
import { rowReader } from '../../domains/table/read/source.js';
import type { Cell } from '../../domains/table/view.js';
import { statPath } from '../../files/bytes.js';
import { listFolder } from '../../files/walk.js';

export type Row = Record<string, Cell>;

const TABLE = /\.(data|test|csv|tsv|jsonl|parquet)(\.gz)?$/i;

/** The rows of files with the same columns, as a run reads them. Keys are left out, and the class is `label`. */
export async function readRows(paths: string[]): Promise<Row[][]> {
  const tables = await Promise.all(paths.map((path) => readLabelledTable(path, dataOptions.parse({}))));
  const [first] = tables;
  const columns = first.names
    .map((name, column) => ({ name, isText: holdsText(first, column) }))
    .toSpliced(first.labelColumn, 1);
  const parts = tables.map((table) => {
    const read = rowReader(table, columns);
    return table.rows.flatMap(({ cells }, i) => {
      const row = read(cells);
      return typeof row === 'string' || !table.labels[i] ? [] : [{ row, label: table.labels[i] }];
    });
  });
  const firstRows = parts[0].map(({ row }) => row);
  // skl2onnx would rewrite any other name.
  const kept = columns.flatMap((column, place) =>
    isKey(column, place, firstRows) ? [] : [{ name: column.name.replace(/\W/g, '_').replace(/^\d/, '_$&'), place }],
  );
  return parts.map((part) =>
    part.map(({ row, label }) => ({ ...Object.fromEntries(kept.map(({ name, place }) => [name, row[place]])), label })),
  );
}

export function halves(rows: Row[], seed: number): [train: Row[], test: Row[]] {
  const mixed = new Random('halves', seed).shuffled(rows);
  return [mixed.slice(0, rows.length >> 1), mixed.slice(rows.length >> 1)];
}

/** A file is cut in half. A folder holds one such file, or a training file and one with `test` in its name. */
export async function trainAndTest(path: string): Promise<Row[][]> {
  const names = (await statPath(path)).isDirectory() ? (await listFolder(path)).map(({ name }) => name) : null;
  const tables = names?.filter((name) => TABLE.test(name)).sort((a, b) => +/test/i.test(a) - +/test/i.test(b));
  if (tables && (tables.length === 0 || tables.length > 2)) {
    throw new UserError(
      `${path} holds ${tables.length} tables. Pass one file, or a folder with a training and a test file.`,
    );
  }
  const parts = await readRows(tables?.map((name) => join(path, name)) ?? [path]);
  return parts.length === 2 ? parts : halves(parts[0], 0);
}

export const jsonLines = (rows: Row[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
