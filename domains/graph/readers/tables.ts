import { range } from '../../../core/collections.js';
import { UserError } from '../../../core/errors.js';
import { count } from '../../../core/format.js';
import { GIB } from '../../files/bytes.js';
import { findColumn, foldHeader, requireColumn } from '../../files/columns.js';
import { cleanLabel } from '../../files/labels.js';
import { isMissing, parseNumber } from '../../files/numbers.js';
import { readSheet } from '../../files/sheet.js';
import { readTable } from '../../files/table.js';
import { readLines } from '../../files/text.js';
import { quote } from '../../files/wording.js';
import type { DataOptions } from '../options.js';
import type { Edge } from '../view.js';
import { addRow, checkLimit, emptyRows, MAX_EDGES, type Nodes } from './raw-graph.js';

const ID_NAMES = ['id', 'node', 'node_id', 'name'];
const SPLIT = { names: ['split', 'set'], setting: 'data.splits' };
const END_NAMES = [
  ['source', 'src', 'from', 'u', 'node1', 'id_1'],
  ['target', 'dst', 'to', 'v', 'node2', 'id_2', 'destination'],
];
/** CiteSeer as published has 0.4%. */
const MAX_STRAY_SHARE = 0.1;

function wrongWidth(path: string, line: number, found: number, width: number): UserError {
  return new UserError(`${path}, line ${line}: ${found} cells, where the others have ${width}. Repair or remove it.`);
}

/** The `.content` file of Cora and CiteSeer: an id, the features and a class on each line, with no header. */
export async function readContent(path: string): Promise<Nodes> {
  const nodes: Nodes = { ids: [], labels: [], features: emptyRows(0) };
  let line = 0;
  for await (const text of readLines(path, GIB)) {
    line++;
    if (!text.trim()) continue;
    const cells = text.trim().split(text.includes('\t') ? '\t' : /[\s,]+/);
    nodes.features.width ||= cells.length - 2;
    if (cells.length !== nodes.features.width + 2) throw wrongWidth(path, line, cells.length, nodes.features.width + 2);
    nodes.ids.push(cleanLabel(cells[0]));
    nodes.labels.push(cleanLabel(cells[cells.length - 1]));
    const values = cells.slice(1, -1).map((cell) => (cell === '0' ? 0 : parseNumber(cell.trim())));
    addRow(path, nodes.features, values);
  }
  return nodes;
}

/** A row for each node. Every column without another part to play is a feature. */
export async function readNodeTable(path: string, options: DataOptions, groups: string[]): Promise<Nodes> {
  const { names: header, rows, width, markOf } = await readSheet(path, true);
  const names = header ?? [];
  const damaged = rows.find(({ cells }) => cells.length !== width);
  if (damaged) throw wrongWidth(path, damaged.line, damaged.cells.length, width);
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
  const columns = range(width).filter((column) => !taken.includes(column) && foldHeader(names[column]) !== '');
  const features = emptyRows(columns.length);
  for (const { line, cells } of rows) {
    const values = columns.map((column) => parseNumber(cells[column], markOf(column)));
    const bad = columns[values.findIndex(Number.isNaN)];
    if (bad !== undefined) {
      throw new UserError(
        `${path}, line ${line}: ${quote(cells[bad])} in the column ${quote(names[bad])} is no number. ` +
          'Fill it in, or remove the column if it is no feature.',
      );
    }
    addRow(path, features, values);
  }
  return {
    ids: id === undefined ? rows.map((_, node) => String(node)) : cellsOf(id).map(cleanLabel),
    labels: cellsOf(label).map((cell) => (isMissing(cell) || cell === '-1' ? '' : cleanLabel(cell))),
    features,
    splits: split === undefined ? undefined : cellsOf(split),
    groups: Object.fromEntries(groups.map((name, i) => [name, cellsOf(grouped[i])])),
  };
}

/** Two ids on each line. Any further column, such as a weight, is not read. */
export async function readEdgeList(
  path: string,
  places: Map<string, number>,
): Promise<{ pairs: Edge[]; stray: number }> {
  const { names, rows } = await readSheet(path, false);
  checkLimit(path, 'edges', rows.length, 2 * MAX_EDGES);
  const header = names ?? rows[0].cells;
  const named = END_NAMES.map((each) => findColumn(header, { names: each, setting: 'data.edges' }));
  // pandas writes its index first, under an empty name.
  const first = Number(header[0] === '' && header.length > 2);
  const ends = named.includes(undefined) ? [first, first + 1] : (named as number[]);
  const all = rows.map(({ cells }) => ends.map((column) => places.get(cleanLabel(cells[column] ?? ''))));
  const start = Number(!names && all[0].every((node) => node === undefined));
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
export async function readSplits(path: string, places: Map<string, number>): Promise<string[]> {
  const splits = range(places.size).map(() => '');
  for await (const { line, cells } of readTable(path, [{ names: ID_NAMES, setting: 'data.splits' }, SPLIT])) {
    const node = places.get(cleanLabel(cells[0]));
    if (node === undefined) {
      throw new UserError(`${path}, line ${line}: the graph has no node ${quote(cells[0])}. Use this graph's splits.`);
    }
    splits[node] = cells[1];
  }
  return splits;
}
