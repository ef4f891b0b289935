// Tables and texts, with the user's own columns.
import { range } from '../../core/util/arrays.js';
import { readOptions } from '../../domains/table/options.js';
import { findName, type LabelledTable } from '../../domains/table/read/labelled-table.js';
import { readBareTable } from '../../domains/table/read/truth-table.js';
import type { TableRow, TableView } from '../../domains/table/view.js';
import { dataOptions } from '../../domains/text/options.js';
import { chooseColumns, labelColumn } from '../../domains/text/read/columns.js';
import { openTable } from '../../domains/text/read/tables.js';
import type { Texts } from '../../domains/text/view.js';
import { isJsonLines } from '../../files/json.js';
import { type Column, findColumn } from '../../files/tables/columns.js';
import { FORMULA } from '../../files/tables/csv.js';
import { isMissing, looksNumeric, parseNumber } from '../../files/tables/numbers.js';
import { groupColumns, labelColumns } from './label-columns.js';
import { saveClassNames } from './pictures.js';
import { type Row, RowFile } from './row-file.js';
import type { Destination, TrainingSet } from './training-set.js';

/** For each column of the first table, its cell in a row of this one. Numbers get a decimal point, and keys stay text. */
function cellReader(table: LabelledTable, names: string[], view: TableView): (position: number) => Row {
  const places = names.map((name) => findName(table.names, name));
  const texts = view.columns.flatMap(({ name, isText }) => (isText ? findName(table.names, name) : []));
  const areNumbers = places.map(
    (place) =>
      !texts.includes(place) &&
      table.rows.every(
        ({ cells: { [place]: cell = '' } }) => !/^0\d|^\d{16,}$/.test(cell) && (looksNumeric(cell) || isMissing(cell)),
      ),
  );
  return (position) =>
    places.map((place, column) => {
      const cell = table.rows[position].cells[place] ?? '';
      if (!areNumbers[column]) return cell;
      return isMissing(cell) ? null : parseNumber(cell, table.markOf(place));
    });
}

/** A copy has its original's cells in the columns that the model does not take. */
export async function tableSet({ folder, paths, data, target }: Destination): Promise<TrainingSet> {
  const view = target.view as TableView;
  const options = readOptions(data);
  const tables = await Promise.all(paths.map((path) => readBareTable(path, options)));
  const [{ names }] = tables;
  const readers = tables.map((table) => cellReader(table, names, view));
  const hasFormula = tables.some(({ rows }, i) =>
    range(rows.length).some((row) => readers[i](row).some((cell) => typeof cell === 'string' && FORMULA.test(cell))),
  );
  const name =
    hasFormula || names.some((each) => FORMULA.test(each)) || isJsonLines(paths[0]) ? 'train.jsonl' : 'train.csv';
  const rows = new RowFile(folder, name, names, options.header !== false);
  const places = view.columns.map(({ name, unread }) => (unread ? -1 : findName(names, name)));
  return {
    format: 'table',
    main: name,
    view,
    add({ path, position, sample }) {
      const row = readers[paths.indexOf(path)](position);
      for (const [column, place] of places.entries()) if (place >= 0) row[place] = (sample as TableRow)[column];
      return rows.add(row);
    },
    finish: () => rows.flush(),
  };
}

/** As JSON lines, which keep any text as it is. */
export async function textSet(to: Destination): Promise<TrainingSet> {
  const { folder, paths, data, target } = to;
  const options = { ...dataOptions.parse(data), encoding: data.encoding, groups: [] };
  const table = await openTable(paths[0], options, async () => false);
  const nameOf = (column: Column): string => table.names[findColumn(table.names, column) ?? -1] ?? column.names[0];
  const texts = chooseColumns(paths[0], table.names, table.options).map(nameOf);
  const { names, cellsOf } = labelColumns(to, nameOf(labelColumn(table.options)));
  const groups = groupColumns(to).filter((name) => ![...texts, ...names].includes(name));
  const rows = new RowFile(folder, 'train.jsonl', [...texts, ...names, ...groups]);
  return {
    format: 'texts',
    main: rows.name,
    view: target.view,
    add: (entry) =>
      rows.add([
        ...(entry.sample as Texts),
        ...cellsOf(entry.label),
        ...groups.map((name) => entry.groups?.[name] ?? ''),
      ]),
    async finish() {
      await rows.flush();
      if (names.length === 1) await saveClassNames(to, to.dataLabels.dataClassNames);
    },
  };
}
