// Finds the numbers or the sets of labels in a table whose samples are texts or pictures.
import { OtherTask, UserError } from '../../core/util/errors.js';
import { quote, quoteSome } from '../wording.js';
import { type Column, findColumn, foldHeader, requireColumn } from './columns.js';
import type { TruthKind, TruthReader } from './truths.js';
import {
  flagReader,
  holdsMostlyFlags,
  holdsNumbers,
  listReader,
  MANY_NUMBERS,
  numberReader,
  TRUTH_COLUMNS,
} from './truths.js';

export interface SampleTable {
  path: string;
  names: string[];
  /** The columns that hold the samples, or groups. */
  taken: string[];
  /** The cells of the rows that have a sample. */
  read(columns: Column[]): AsyncIterable<string[]>;
  /** The names of a column's numbered labels. */
  classNamesOf?(column: string): string[] | undefined;
}

export interface TruthOptions {
  labelColumn?: string;
  labelColumns?: (string | number)[];
  labelled?: boolean;
}

export interface Truths extends TruthReader {
  columns: Column[];
}

const ROWS_SNIFFED = 1000;
const KEY_NAME = /^(|unnamed:0|index|idx|id|rowid)$|[_ ]id$/i;

const columnNamed = (name: string, setting = 'data.labelColumn'): Column => ({
  names: [name],
  setting,
  mayHoldLists: true,
});

async function cellsOf(table: SampleTable, name: string, most = Infinity): Promise<string[]> {
  const cells: string[] = [];
  for await (const [cell] of table.read([columnNamed(name)])) if (cells.push(cell) === most) break;
  return cells;
}

/** The columns that nothing else is read from, with the cells of their first rows. */
async function openColumns(table: SampleTable): Promise<Map<string, string[]>> {
  const taken = table.taken.map(foldHeader);
  const open = new Map<string, string[]>();
  for (const name of table.names) {
    if (taken.includes(foldHeader(name)) || KEY_NAME.test(name.trim().replace(': ', ':'))) continue;
    try {
      open.set(name, await cellsOf(table, name, ROWS_SNIFFED));
    } catch (error) {
      // It holds structures, for one, and so no truths.
      if (!(error instanceof UserError)) throw error;
    }
  }
  return open;
}

const namesWhere = (open: Map<string, string[]>, holds: (cells: string[]) => boolean): string[] =>
  [...open].flatMap(([name, cells]) => (holds(cells) ? [name] : []));

function flagTruths({ path, names }: SampleTable, given: string[]): Truths {
  const columns = given.map((name) => columnNamed(name, 'data.labelColumns'));
  const spelt = columns.map((column) => names[requireColumn(path, names, column)]);
  if (new Set(spelt).size < spelt.length)
    throw new UserError('data.labelColumns names a column twice. Name each once.');
  return { ...flagReader(spelt), columns };
}

async function columnTruths(kind: TruthKind, table: SampleTable, given: string): Promise<Truths> {
  const { path, names } = table;
  const columns = [columnNamed(given)];
  const name = names[requireColumn(path, names, columns[0])];
  const cells = new Set(await cellsOf(table, name));
  if (kind === 'regression') return { ...numberReader(path, name, cells), columns };
  return { ...listReader(path, name, cells), classNames: table.classNamesOf?.(name), columns };
}

/** None where labels are not wanted, or where no setting, name or content points to any. */
export async function findTruths(
  kind: TruthKind,
  table: SampleTable,
  options: TruthOptions,
): Promise<Truths | undefined> {
  const { labelColumn, labelColumns, labelled } = options;
  if (labelled === false) return undefined;
  if (labelColumn && labelColumns)
    throw new UserError('Both data.labelColumn and data.labelColumns are set. Leave one out.');
  if (labelColumns) return flagTruths(table, labelColumns.map(String));
  const usual = table.names[findColumn(table.names, { names: TRUTH_COLUMNS[kind], setting: '' }) ?? -1];
  if (labelColumn ?? usual) return columnTruths(kind, table, labelColumn ?? usual);
  const found = namesWhere(await openColumns(table), kind === 'regression' ? holdsNumbers : holdsMostlyFlags);
  if (found.length === 0) return undefined;
  if (kind === 'multi-label') return flagTruths(table, found);
  if (found.length === 1) return columnTruths(kind, table, found[0]);
  throw new UserError(
    `It is not clear which of ${quoteSome(found)} in ${table.path} holds the number to predict. ` +
      'Name it in data.labelColumn, or set data.labelled: false to test without labels.',
  );
}

/** For a table in which no column of classes was found: `refusal`, or `OtherTask` where it has another task's truths. */
export async function orOtherTask(refusal: unknown, table: SampleTable, options: TruthOptions): Promise<unknown> {
  if (!(refusal instanceof UserError) || options.labelColumn) return refusal;
  const open = await openColumns(table);
  const flags = namesWhere(open, holdsMostlyFlags);
  if (flags.length > 1) {
    const { columns, read } = flagTruths(table, flags);
    for await (const cells of table.read(columns)) {
      const truth = read(cells);
      if (typeof truth !== 'string' || JSON.parse(truth).length < 2) continue;
      const hint = `If each of ${quoteSome(flags)} is a label, set "task: multi-label".`;
      return new OtherTask('multi-label', `${refusal.message} ${hint}`);
    }
  }
  const numeric = namesWhere(open, (cells) => new Set(cells).size > MANY_NUMBERS && holdsNumbers(cells));
  if (open.size > 1 || numeric.length === 0) return refusal;
  const hint = `If the model predicts ${quote(numeric[0])}, set "task: regression".`;
  return new OtherTask('regression', `${refusal.message} ${hint}`);
}
