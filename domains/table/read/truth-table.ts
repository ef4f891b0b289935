import type { TruthReader } from '../../../files/tables/truths.js';
import { flagReader, holdsFlags, listReader, numberReader, type TruthKind } from '../../../files/tables/truths.js';
import type { ColumnName, ReadOptions } from '../options.js';
import { type LabelledTable, placeOf, readLabelledTable } from './labelled-table.js';

export function isTruthKind(task: string | undefined): task is TruthKind {
  return task === 'regression' || task === 'multi-label';
}

/** The different cells of a column, damaged rows apart. */
export function cellsIn({ rows, width }: LabelledTable, column: number): Set<string> {
  return new Set(rows.filter(({ cells }) => cells.length === width).map(({ cells }) => cells[column]));
}

/** A table in which no column is the label yet, since only the model tells which are. */
export async function readBareTable(path: string, options: ReadOptions): Promise<LabelledTable> {
  const table = await readLabelledTable(path, { ...options, labelled: false }, true);
  return { ...table, labelColumn: -1, isLabelNamed: false };
}

function readerOf(table: LabelledTable, kind: TruthKind, places: number[], options: ReadOptions): TruthReader {
  const { path, names } = table;
  const [first] = places;
  const cells = cellsIn(table, first);
  if (kind === 'regression') return numberReader(path, names[first], cells, table.markOf(first));
  const hasFlags = places.length > 1 || options.labelColumns || holdsFlags(cells);
  return hasFlags ? flagReader(places.map((place) => names[place])) : listReader(path, names[first], cells);
}

export interface TruthTable extends LabelledTable {
  /** Absent without labels. */
  truths?: TruthReader;
}

/** The table with these columns as its truths. */
export function withTruths(
  table: LabelledTable,
  kind: TruthKind,
  columns: ColumnName[],
  options: ReadOptions,
): TruthTable {
  const setting = columns.length > 1 ? 'data.labelColumns' : 'data.labelColumn';
  const labelColumns = columns.map((column) => placeOf(table.names, column, setting));
  if (labelColumns.length === 0 || options.labelled === false) return { ...table, labelColumns };
  const truths = readerOf(table, kind, labelColumns, options);
  const labels = table.rows.map(({ cells }) => {
    const truth = cells.length === table.width && truths.read(labelColumns.map((place) => cells[place]));
    return typeof truth === 'string' ? truth : '';
  });
  return { ...table, labelColumns, labels, truths };
}
