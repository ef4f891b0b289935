import type { DataConfig } from '../../../core/config/schema.js';
import { range } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { sha256 } from '../../../core/util/hash.js';
import { memoize } from '../../../core/util/memoize.js';
import { isMissing, parseNumber } from '../../../files/tables/numbers.js';
import type { TruthKind } from '../../../files/tables/truths.js';
import { compareText } from '../../../files/walk.js';
import { quote } from '../../../files/wording.js';
import type { Source } from '../../domain.js';
import { readOptions } from '../options.js';
import type { TableRow, TableView, ViewColumn } from '../view.js';
import { findName, type LabelledTable, placeOf, readLabelledTable, unclearLabel } from './labelled-table.js';
import { readBareTable, type TruthTable, withTruths } from './truth-table.js';

/** A group column of numbers with more values than this is cut into bands. */
const MAX_NUMERIC_GROUPS = 10;

/** Reads a table's rows as these columns. It gives the reason for a row that does not fit them. */
export function rowReader(table: LabelledTable, columns: ViewColumn[]): (cells: string[]) => TableRow | string {
  const places = columns.map(({ name, unread }) => {
    const place = findName(table.names, name);
    if (place >= 0 || unread) return place;
    throw new UserError(`${table.path} has no column ${quote(name)}. Give all the files the same columns.`);
  });
  return (cells) => {
    if (cells.length !== table.width) return `it has ${cells.length} cells, where the others have ${table.width}`;
    const row = columns.map(({ isText, unread }, i) => {
      if (unread) return null;
      const cell = cells[places[i]];
      if (isText) return cell.normalize('NFC');
      return isMissing(cell) ? null : parseNumber(cell, table.markOf(places[i]));
    });
    const bad = row.findIndex(Number.isNaN);
    return bad < 0 ? row : `${quote(cells[places[bad]])} in the column ${quote(columns[bad].name)} is no number`;
  };
}

/** A number however it is written, or else the text. */
function canonical(table: LabelledTable, column: number, cell: string): number | string {
  const value = parseNumber(cell, table.markOf(column));
  return Number.isNaN(value) ? cell.normalize('NFC') : value;
}

/** The values at which a column's quartile bands meet; none where its values are groups as they are. */
function bandEdges(table: LabelledTable, column: number): number[] {
  const cells = table.rows.map(({ cells }) => cells[column] ?? '').filter((cell) => !isMissing(cell));
  const values = cells.map((cell) => canonical(table, column, cell)).filter((value) => typeof value === 'number');
  if (values.length < 0.9 * cells.length || new Set(values).size <= MAX_NUMERIC_GROUPS) return [];
  values.sort((a, b) => a - b);
  return [...new Set(range(3, 1).map((quarter) => values[Math.floor((quarter * values.length) / 4)]))];
}

function bandOf(value: number, edges: number[]): string {
  const above = edges.findIndex((edge) => value < edge);
  if (above < 0) return `${edges.at(-1)} and over`;
  return above === 0 ? `under ${edges[0]}` : `${edges[above - 1]} to under ${edges[above]}`;
}

/** The hash of a row's cells, however the file spells and orders them. A class that the model does not take is left out. */
export function rowHasher(table: LabelledTable, columns: ViewColumn[]): (cells: string[]) => string {
  const isFeature = columns.some(({ name, unread }) => !unread && findName(table.names, name) === table.labelColumn);
  const hashed = range(table.width)
    .filter((column) => (column !== table.labelColumn || isFeature) && !table.labelColumns?.includes(column))
    .sort((a, b) => compareText(table.names[a].toLowerCase(), table.names[b].toLowerCase()));
  return (cells) =>
    sha256(JSON.stringify(hashed.map((c) => (isMissing(cells[c]) ? null : canonical(table, c, cells[c])))));
}

/** A row's value in the column of `data.cluster`; empty where it has none. */
export function clusterReader(table: LabelledTable, name: string): (cells: string[]) => string {
  const column = placeOf(table.names, name, 'data.cluster');
  // As text, since a long key would lose its last digits as a number. pandas writes 7 as 7.0 in a column with gaps.
  return ({ [column]: cell = '' }) => (isMissing(cell) ? '' : cell.normalize('NFC').replace(/^(\d+)\.0$/, '$1'));
}

function groupReader(table: LabelledTable, first: LabelledTable, name: string): (cells: string[]) => string {
  const column = placeOf(table.names, name, 'data.groups');
  const edges = bandEdges(first, placeOf(first.names, name, 'data.groups'));
  return ({ [column]: cell = '' }) => {
    if (isMissing(cell)) return cell || '(missing)';
    const value = canonical(table, column, cell);
    if (typeof value === 'number' && edges.length > 0) return bandOf(value, edges);
    return /^(true|false)$/i.test(cell) ? cell.toLowerCase() : String(value);
  };
}

/** Every file gets the bands of `first`. */
function recordsOf(table: TruthTable, first: LabelledTable, data: DataConfig): Source<TableView>['records'] {
  const groupers = data.groups.map(
    (name) => [name, name === data.cluster ? clusterReader(table, name) : groupReader(table, first, name)] as const,
  );
  const readerFor = memoize(({ columns }: TableView) => ({
    read: rowReader(table, columns),
    hash: rowHasher(table, columns),
  }));
  return async function* () {
    for (const [position, { line, cells }] of table.rows.entries()) {
      const label = table.labels[position];
      yield {
        position,
        name: `line ${line}`,
        label,
        groups:
          groupers.length > 0 ? Object.fromEntries(groupers.map(([name, read]) => [name, read(cells)])) : undefined,
        async load(view) {
          const needsLabel = data.labelled !== false && view.labelColumn !== null;
          if (needsLabel && table.labelColumn < 0 && !table.truths) throw unclearLabel(table);
          const reader = readerFor(view);
          const row = reader.read(cells);
          if (typeof row === 'string') return { unreadable: row };
          const truth = table.truths?.read(table.labelColumns?.map((column) => cells[column]) ?? []);
          if (typeof truth === 'object') return truth;
          if (needsLabel && !label) return { unreadable: 'it has no label' };
          return { bytes: Buffer.from(JSON.stringify(row)), contentHash: reader.hash(cells) };
        },
      };
    }
  };
}

export async function openTable(path: string, data: DataConfig): Promise<Source<TableView>> {
  const options = readOptions(data);
  const [table, first] = [await readLabelledTable(path, options), await readLabelledTable(data.test[0], options)];
  return {
    labels: [...new Set(table.labels)].filter(Boolean).sort(compareText),
    records: recordsOf(table, first, data),
  };
}

/** The truths are in the columns that the view names. */
export async function openTruths(
  kind: TruthKind,
  path: string,
  data: DataConfig,
  view?: TableView,
): Promise<Source<TableView>> {
  const options = readOptions(data);
  const bare = await readBareTable(path, options);
  const columns = view?.labelColumns ?? [];
  // With data.labelled false, a file need not have them.
  const present = columns.filter((name) => data.labelled !== false || findName(bare.names, name) >= 0);
  const table = withTruths(bare, kind, present, options);
  return {
    labels: table.truths?.labels ?? [],
    classNames: table.truths?.classNames ?? (columns.length > 1 ? columns : undefined),
    records: recordsOf(table, await readBareTable(data.test[0], options), data),
  };
}
