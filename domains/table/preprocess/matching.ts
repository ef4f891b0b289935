import { LIMITS } from '../../../core/config/limits.js';
import type { DataConfig } from '../../../core/config/schema.js';
import { range, uniqueBy } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { shortList } from '../../../core/util/format.js';
import { compareText } from '../../../files/walk.js';
import { quote } from '../../../files/wording.js';
import type { ModelToFeed } from '../../domain.js';
import { type ColumnName, dataOptions, modelOptions } from '../options.js';
import { checkNoNumbers, holdsText, isKey } from '../read/column-kinds.js';
import { findName, type LabelledTable, placeOf, unclearLabel } from '../read/labelled-table.js';
import { rowReader } from '../read/source.js';
import type { Cell } from '../view.js';
import { layoutByName } from './columns.js';
import { usedColumns } from './encoding.js';
import { MAX_OPTIONS } from './fields.js';
import { type AvailableColumns, type Layout, layoutsOf } from './layouts.js';

/** How the columns of a table fit a model. */
export interface Match {
  available: AvailableColumns;
  labelColumns: string[];
  layouts: Layout[];
  /** The places among those of the columns that a setting names. */
  placesOf(wanted: ColumnName[], setting: string): number[];
}

export function sortedValues(cells: Cell[]): (string | number)[] {
  const values = [...new Set(cells)].filter((cell) => cell !== null);
  return values.sort((a, b) => (typeof a === 'string' ? compareText(a, String(b)) : a - Number(b)));
}

/** `labels` are places in the first table. With `mayDropTexts`, the model may have been trained on the numbers alone. */
export function matchBeside(
  labels: number[],
  model: ModelToFeed,
  tables: LabelledTable[],
  data: DataConfig,
  mayDropTexts = false,
): Match {
  const options = dataOptions.parse(data);
  const [first] = tables;
  const labelColumns = labels.map((label) => first.names[label]);
  const textInputs = model.signature.inputs.filter(({ type }) => type === 'string').map(({ name }) => name);
  const columns = first.names
    .map((name, column) => ({ name, isText: findName(textInputs, name) >= 0 || holdsText(first, column) }))
    .filter((_, column) => !labels.includes(column));
  const rows = tables
    .flatMap((table) => {
      const read = rowReader(table, columns);
      return table.rows.map(({ cells }) => read(cells));
    })
    .filter((row) => typeof row !== 'string');
  if (rows.length === 0) {
    throw new UserError(`${shortList(tables.map(({ path }) => path))} has no readable row. Check its cells.`);
  }
  const placesOf: Match['placesOf'] = (wanted, setting) =>
    wanted.map((name) => {
      const place = placeOf(first.names, name, setting);
      if (!labels.includes(place)) return place - labels.filter((label) => label < place).length;
      throw new UserError(
        `${setting} names ${quote(first.names[place])}, which was read as the class. Name the class in data.labelColumn.`,
      );
    });

  const groups = placesOf(data.groups, 'data.groups');
  const categorical = placesOf(options.categorical, 'data.categorical');
  const ignored = placesOf(options.ignore, 'data.ignore');
  const keys = [
    ...range(columns.length).filter((column) => isKey(columns[column], column, rows)),
    ...placesOf(data.cluster ? [data.cluster] : [], 'data.cluster'),
  ];
  const values = columns.map(({ isText }, column) =>
    isText || categorical.includes(column) ? sortedValues(rows.map((row) => row[column])) : null,
  );
  const without = (...left: number[][]): number[] =>
    range(columns.length).filter((column) => ![ignored, ...left].some((each) => each.includes(column)));
  const texts = range(columns.length).filter((column) => mayDropTexts && columns[column].isText);
  const available: AvailableColumns = {
    columns,
    labelColumn: labelColumns[0] ?? null,
    valuesOf: (column) => values[column]?.slice(0, 20 * MAX_OPTIONS) ?? null,
    sets: uniqueBy(
      [
        without(keys),
        without(),
        without(keys, texts),
        without(keys, groups),
        without(groups),
        without(keys, texts, groups),
      ],
      String,
    ),
  };
  const features = modelOptions
    .parse(model.config)
    .features?.map((name) => (typeof name === 'number' ? columns[placesOf([name], '"features"')[0]].name : name));
  const layouts = model.answer
    ? [layoutByName(model, available, features)]
    : layoutsOf(model.name, model.signature.inputs, available, features);
  for (const { column, codes } of layouts[0].inputs.flatMap(({ slots }) => slots)) {
    if (codes && !categorical.includes(column)) checkNoNumbers(first, columns[column].name, codes);
  }
  return { available, labelColumns, layouts, placesOf };
}

export function orRefusal(attempt: () => Match): Match | UserError {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

/** Whether no column is left over that could be the class. */
export function takesAll({ available, layouts }: Match): boolean {
  const used = new Set(usedColumns(layouts[0]));
  return available.sets.some((set) => set.every((column) => used.has(column)));
}

export function checkWidth({ path, width }: LabelledTable): void {
  if (width <= LIMITS.featureColumns) return;
  throw new UserError(`${path} has ${width} columns, past the limit of ${LIMITS.featureColumns}.`);
}

/** Fits the model to the columns beside the class. A table has no class where the model takes all its columns. */
export function matchColumns(model: ModelToFeed, tables: LabelledTable[], data: DataConfig): Match {
  const [first] = tables;
  checkWidth(first);
  const beside = (...labels: number[]): Match | UserError => orRefusal(() => matchBeside(labels, model, tables, data));
  // A model that takes any columns does not show whether the last one is a class.
  if (model.answer && data.labelled === false && !first.isLabelNamed) return matchBeside([], model, tables, data);
  const withClass = first.labelColumn < 0 ? unclearLabel(first) : beside(first.labelColumn);
  if (!(withClass instanceof UserError)) return withClass;
  if (data.labelled || dataOptions.parse(data).labelColumn !== undefined) throw withClass;
  const bare = beside();
  if (data.labelled === false) {
    if (bare instanceof UserError) throw bare;
    return bare;
  }
  // A model that takes one value more than the table has must not be fed a column called "label".
  const inputs = model.signature.inputs.map(({ name }) => name);
  const mayBeInput = !first.isLabelNamed || findName(inputs, first.names[first.labelColumn]) >= 0;
  if (bare instanceof UserError || model.answer || !mayBeInput || !takesAll(bare)) throw withClass;
  return bare;
}
