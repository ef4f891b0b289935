import { UserError } from '../../../core/util/errors.js';
import { type Column, findColumn, foldHeader, lacksColumn, requireColumn } from '../../../files/tables/columns.js';
import { findTruths, orOtherTask, type SampleTable, type Truths } from '../../../files/tables/truth-columns.js';
import { quote, quoteSome } from '../../../files/wording.js';
import { chooseColumns, labelColumn, type ReadOptions } from './columns.js';
import { readPlainLines } from './plain-lines.js';
import { openTable, type Row, type Table } from './tables.js';

const ROWS_SNIFFED = 1000;
/** So few different values could be classes, however short the file is. */
const FEW_VALUES = 20;
const ID_NAME = /^(|unnamed:\d+|indexlevel\d+|index|idx|(q|u|uu|gu|row|pair)?id\d?)$/;

/** A file's rows. The cells are the label, which is empty in unlabelled data, and then those of `chooseColumns`. */
export interface Rows {
  classNames?: string[];
  /** Only where the first cell is a number or a set of labels, as its task reads it. */
  truths?: Truths;
  isLabelled: boolean;
  read(): AsyncIterable<Row>;
}

async function couldBeLabel(table: Table, name: string, read: Column[]): Promise<boolean> {
  const values: string[] = [];
  try {
    for await (const { cells } of table.read([{ names: [name], setting: 'data.labelColumn' }, ...read])) {
      if (values.push(cells[0]) === ROWS_SNIFFED) break;
    }
  } catch (error) {
    // It holds lists, for one, as a column of several labels does.
    if (error instanceof UserError) return true;
    throw error;
  }
  return new Set(values).size <= Math.max(FEW_VALUES, 0.9 * values.length);
}

/** A file without a column of labels is unlabelled, unless anything suggests that labels were meant. */
async function checkUnlabelled(path: string, table: Table, read: Column[]): Promise<void> {
  const { names, options } = table;
  const refuse = (hint: string): UserError =>
    new UserError(
      `${lacksColumn(path, labelColumn(options))}; ${hint}. ` +
        'Name the column in data.labelColumn, or set data.labelled: false to test without labels.',
    );
  if (options.labelled || options.labelColumn) throw refuse(`it has ${quoteSome(names)}`);
  const taken = read.map((column) => requireColumn(path, names, column));
  for (const [place, name] of names.entries()) {
    const folded = foldHeader(name);
    if (taken.includes(place) || ID_NAME.test(folded) || folded === foldHeader(options.cluster || '')) continue;
    if (await couldBeLabel(table, name, read)) throw refuse(`${quote(name)} may hold its labels`);
  }
}

async function* withoutLabel(rows: AsyncIterable<Row>): AsyncGenerator<Row> {
  for await (const { name, cells } of rows) yield { name, cells: ['', ...cells] };
}

async function* withTruths(rows: AsyncIterable<Row>, { columns, read }: Truths): AsyncGenerator<Row> {
  for await (const { name, cells } of rows) {
    const [truth, others] = [read(cells.slice(0, columns.length)), cells.slice(columns.length)];
    yield typeof truth === 'string' ? { name, cells: [truth, ...others] } : { name, cells: ['', ...others], ...truth };
  }
}

/** `chosen` are the groups, and last a text. */
function sampleTable(path: string, table: Table, chosen: Column[]): SampleTable {
  const { names, options, classNamesOf } = table;
  return {
    path,
    names,
    taken: [...chosen.map((column) => names[requireColumn(path, names, column)]), options.cluster || ''],
    classNamesOf,
    async *read(columns) {
      for await (const { cells } of table.read([...chosen.slice(-1), ...columns])) if (cells[0]) yield cells.slice(1);
    },
  };
}

/** `isPair` says whether the run's own data has pairs. */
export async function openRows(path: string, options: ReadOptions, isPair: () => Promise<boolean>): Promise<Rows> {
  const lines = await readPlainLines(path, options);
  if (lines) return { isLabelled: false, read: () => withoutLabel(lines()) };
  const table = await openTable(path, options, isPair);
  const [label, columns] = [labelColumn(table.options), chooseColumns(path, table.names, table.options)];
  const truths = options.truths && (await findTruths(options.truths, sampleTable(path, table, columns), table.options));
  if (truths) {
    const read = (): AsyncIterable<Row> => withTruths(table.read([...truths.columns, ...columns]), truths);
    return { classNames: truths.classNames, truths, isLabelled: true, read };
  }
  const place = options.truths ? undefined : findColumn(table.names, label);
  if (options.labelled !== false && place !== undefined) {
    const classNames = table.classNamesOf?.(table.names[place]);
    return { classNames, isLabelled: true, read: () => table.read([label, ...columns]) };
  }
  if (options.labelled !== false) {
    await checkUnlabelled(path, table, columns).catch(async (error) => {
      throw await orOtherTask(error, sampleTable(path, table, columns), options);
    });
  }
  return { isLabelled: false, read: () => withoutLabel(table.read(columns)) };
}
