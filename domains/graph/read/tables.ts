import { LIMITS } from '../../../core/config/limits.js';
import { range } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { count } from '../../../core/util/format.js';
import type { Charset } from '../../../files/charset.js';
import { cleanLabel } from '../../../files/labels.js';
import { findColumn, foldHeader, requireColumn } from '../../../files/tables/columns.js';
import { type LoadedTable, loadTable } from '../../../files/tables/load.js';
import { isMissing, looksNumeric, parseNumber } from '../../../files/tables/numbers.js';
import { MAX_TITLE_LINES, readTable } from '../../../files/tables/stream.js';
import { quote } from '../../../files/wording.js';
import type { SparseRows } from '../graph.js';
import type { DataOptions } from '../options.js';
import type { Edge } from '../view.js';
import { addRow, checkLimit, checkShape, emptyRows, type Nodes } from './raw-graph.js';

const ID_NAMES = ['id', 'node', 'node_id', 'name'];
const SPLIT = { names: ['split', 'set'], setting: 'data.splits' };
const END_NAMES = [
  ['source', 'src', 'from', 'u', 'node1', 'id_1'],
  ['target', 'dst', 'to', 'v', 'node2', 'id_2', 'destination'],
];
/** CiteSeer as published has 0.4%. */
const MAX_STRAY_SHARE = 0.1;

function checkWidths(path: string, { rows, width }: LoadedTable): void {
  checkShape(path, rows.length, width);
  const damaged = rows.find(({ cells }) => cells.length !== width);
  if (!damaged) return;
  throw new UserError(
    `${path}, line ${damaged.line}: ${damaged.cells.length} cells, where the others have ${width}. Repair or remove it.`,
  );
}

function featuresIn(path: string, { names, rows, markOf }: LoadedTable, columns: number[]): SparseRows {
  const features = emptyRows(columns.length);
  const marks = columns.map(markOf);
  for (const { line, cells } of rows) {
    const values = columns.map((column, i) => (cells[column] === '0' ? 0 : parseNumber(cells[column], marks[i])));
    const bad = columns[values.findIndex(Number.isNaN)];
    if (bad !== undefined) {
      throw new UserError(
        `${path}, line ${line}: ${quote(cells[bad])} in the column ${names ? quote(names[bad]) : bad + 1} is no number. ` +
          'Fill it in, or remove the column if it is no feature.',
      );
    }
    addRow(path, features, values);
  }
  return features;
}

/** The `.content` file of Cora and CiteSeer: an id, the features and a class on each line, with no header. */
export async function readContent(path: string, charset?: Charset): Promise<Nodes> {
  const table = await loadTable(path, { header: false, charset });
  checkWidths(path, table);
  const cellsOf = (column: number): string[] => table.rows.map(({ cells }) => cleanLabel(cells[column]));
  const features = featuresIn(path, table, range(table.width - 2, 1));
  return { ids: cellsOf(0), labels: cellsOf(table.width - 1), features };
}

/** A row for each node. Every column without another part to play is a feature. */
export async function readNodeTable(
  path: string,
  options: DataOptions,
  groups: string[],
  charset?: Charset,
): Promise<Nodes> {
  const table = await loadTable(path, { header: true, charset });
  const { rows, width, markOf } = table;
  const names = table.names ?? [];
  checkWidths(path, table);
  const cellsOf = (column: number): string[] => rows.map(({ cells }) => cells[column]);
  const required = (given: string[], setting: string): number => requireColumn(path, names, { names: given, setting });
  const label = required(
    options.labelColumn ? [options.labelColumn] : ['label', 'class', 'target', 'y'],
    'data.labelColumn',
  );
  const id = options.idColumn
    ? required([options.idColumn], 'data.idColumn')
    : findColumn(names, { names: [...ID_NAMES, ''], setting: 'data.idColumn' });
  const split = findColumn(names, SPLIT);
  const grouped = groups.map((name) => required([name], 'data.groups'));
  const isWords = (column: number): boolean =>
    cellsOf(column).some((cell) => Number.isNaN(parseNumber(cell, markOf(column))));
  const taken = [label, id, split, ...grouped.filter(isWords)];
  // pandas writes the numbers of the rows under an empty name, and reads that back as "Unnamed: 0".
  const columns = range(width).filter(
    (column) => !taken.includes(column) && !/^(unnamed:\d+)?$/.test(foldHeader(names[column] ?? '')),
  );
  return {
    ids: id === undefined ? rows.map((_, node) => String(node)) : cellsOf(id).map(cleanLabel),
    labels: cellsOf(label).map((cell) => (isMissing(cell) || cell === '-1' ? '' : cleanLabel(cell))),
    features: featuresIn(path, table, columns),
    splits: split === undefined ? undefined : cellsOf(split),
    groups: Object.fromEntries(groups.map((name, i) => [name, cellsOf(grouped[i])])),
  };
}

/** Two ids on each line. Any further column, such as a weight, is not read. */
export async function readEdgeList(
  path: string,
  places: Map<string, number>,
  charset?: Charset,
): Promise<{ pairs: Edge[]; stray: number }> {
  const { names, rows } = await loadTable(path, { header: false, charset });
  checkLimit(path, 'edges', rows.length, 2 * LIMITS.edges);
  const top = names ? [names] : rows.slice(0, MAX_TITLE_LINES + 1).map(({ cells }) => cells);
  const named = top
    .map((cells) => END_NAMES.map((each) => findColumn(cells, { names: each, setting: 'data.edges' })))
    .find((columns): columns is number[] => !columns.includes(undefined));
  // pandas writes its index first, under an empty name.
  const first = Number(top[0][0] === '' && top[0].length > 2);
  const ends = named ?? [first, first + 1];
  const all = rows.map(({ cells }) => ends.map((column) => places.get(cleanLabel(cells[column] ?? ''))));
  const isHeading = (row: number): boolean =>
    !names && all[row].every((node) => node === undefined) && (row === 0 || !rows[row].cells.every(looksNumeric));
  let start = 0;
  while (start < Math.min(MAX_TITLE_LINES, all.length - 1) && isHeading(start)) start++;
  const pairs = all.filter((pair): pair is Edge => !pair.includes(undefined));
  const stray = all.length - start - pairs.length;
  if (stray <= MAX_STRAY_SHARE * all.length) return { pairs, stray };
  const { line } = rows[all.findIndex((pair, i) => i >= start && pair.includes(undefined))];
  throw new UserError(
    `${count(stray)} edges of ${path} name a node that does not exist, the first on line ${line}. ` +
      'Give the edges by the ids of the nodes, or by their rows from 0 where the nodes have no id column.',
  );
}

/** An id and `train`, `test` or any other word on each line. */
export async function readSplits(path: string, places: Map<string, number>, charset?: Charset): Promise<string[]> {
  const splits = range(places.size).map(() => '');
  const columns = [{ names: ID_NAMES, setting: 'data.splits' }, SPLIT];
  for await (const { line, cells } of readTable(path, columns, undefined, charset)) {
    const node = places.get(cleanLabel(cells[0]));
    if (node === undefined) {
      throw new UserError(`${path}, line ${line}: the graph has no node ${quote(cells[0])}. Use this graph's splits.`);
    }
    splits[node] = cells[1];
  }
  return splits;
}
