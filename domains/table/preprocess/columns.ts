// Feeds a model that takes a table's columns by name, and encodes them itself.
import { UserError } from '../../../core/util/errors.js';
import { isMissing } from '../../../files/tables/numbers.js';
import { quote } from '../../../files/wording.js';
import type { Column } from '../../../models/model.js';
import type { ModelToFeed } from '../../domain.js';
import { modelOptions } from '../options.js';
import { findName } from '../read/labelled-table.js';
import { type Cell, columnsOf, type TableRow, type TableView } from '../view.js';
import { type TableEncoding, usedColumns } from './encoding.js';
import type { AvailableColumns, Layout } from './layouts.js';

/** Those of `features`, or else the likeliest set of columns. */
export function layoutByName(model: ModelToFeed, { columns, sets }: AvailableColumns, features?: string[]): Layout {
  if (modelOptions.parse(model.config).standardise) {
    throw new UserError(`${model.name} does its own preprocessing. Leave "standardise" out.`);
  }
  const names = columns.map(({ name }) => name);
  const unknown = features?.find((feature) => findName(names, feature) < 0);
  if (unknown) throw new UserError(`"features" lists ${quote(unknown)}, which is no column of the data. Correct it.`);
  const inputs = (features?.map((feature) => findName(names, feature)) ?? sets[0]).map((column) => ({
    name: names[column],
    type: columns[column].isText ? 'string' : 'float64',
    isVector: true,
    slots: [{ column }],
  }));
  if (inputs.length === 0) throw new UserError(`No column is left for ${model.name}. Take some off data.ignore.`);
  return { inputs, layout: 'by name' };
}

function holdsWholeNumbers({ fields }: TableView, column: number): boolean {
  const field = fields.find((each) => columnsOf(each).includes(column));
  if (field?.kind === 'quantity') return field.decimals === 0 && !field.hasMissing;
  return field?.options.every(({ cells }) => cells.every(Number.isInteger)) ?? false;
}

/** As pandas would read them: an empty text is missing, and a column of whole numbers stays one until it has a gap. */
export function columnsByName(rows: TableRow[], view: TableView, encoding: TableEncoding): Column[] {
  const { missingAs } = encoding;
  const textOf = (cell: Cell): string | null => {
    const text = String(cell ?? '');
    return typeof missingAs === 'string' && isMissing(text) ? missingAs : text || null;
  };
  return usedColumns(encoding).map((column): Column => {
    const { name, isText } = view.columns[column];
    if (isText) return { name, type: 'text', cells: rows.map((row) => textOf(row[column])) };
    const cells = rows.map(
      (row) => (row[column] as number | null) ?? (typeof missingAs === 'number' ? missingAs : null),
    );
    return {
      name,
      type: holdsWholeNumbers(view, column) && cells.every(Number.isSafeInteger) ? 'whole' : 'number',
      cells,
    };
  });
}
