import type { RunConfig } from '../../../core/config/schema.js';
import { gateOf } from '../../../core/recipes/gate.js';
import { range } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { quote, quoteSome } from '../../../files/wording.js';
import type { Conventions, ModelToFeed, Preprocessing, Resources } from '../../domain.js';
import { parseRule } from '../change/gate.js';
import { fitRealRows, storeRealRows } from '../change/real-rows.js';
import { unitOf } from '../change/units.js';
import { modelOptions, readOptions, searchOptions } from '../options.js';
import { fittingRows } from '../read/fitting-rows.js';
import { type LabelledTable, readLabelledTable } from '../read/labelled-table.js';
import { isTruthKind, readBareTable, withTruths } from '../read/truth-table.js';
import { columnsOf, type Field, mutableFields, ruledColumns, type TableRow, type TableView } from '../view.js';
import { layoutByName } from './columns.js';
import { type Slot, type TableEncoding, usedColumns } from './encoding.js';
import { fitFields, meanAndSd, numbersIn } from './fields.js';
import { type AvailableColumns, type Layout, layoutsOf } from './layouts.js';
import { type Match, matchColumns, orRefusal, sortedValues } from './matching.js';
import { withCoarseRange, withUnread } from './privacy.js';
import { checkOtherTask, matchTruths } from './truth-columns.js';

const MAX_COUNTERFACTUALS = 8;
const COUNTERFACTUAL_QUANTILES = [0.1, 0.5, 0.9];

/** pandas keeps the space after a comma, and a model that learned " Private" does not know "Private". */
function paddingOf({ knownTexts }: ModelToFeed, texts: string[]): string {
  const known = (padding: string): number =>
    texts.slice(0, 100).filter((text) => knownTexts?.has(padding + text)).length;
  return known(' ') > known('') ? ' ' : '';
}

async function encodingsOf(
  model: ModelToFeed,
  available: AvailableColumns,
  layouts: Layout[],
  scaleOf: (column: number) => Pick<Slot, 'mean' | 'sd'>,
): Promise<TableEncoding[]> {
  const { standardise, missingAs } = modelOptions.parse(model.config);
  const texts = range(available.columns.length).flatMap((column) => available.valuesOf(column)?.slice(0, 10) ?? []);
  const padding = paddingOf(model, texts.map(String));
  const scaled = (slot: Slot): Slot =>
    standardise && slot.equals === undefined && !slot.codes ? { ...slot, ...scaleOf(slot.column) } : slot;
  return layouts.map(({ inputs, layout }) => ({
    inputs: inputs.map((input) => (input.type === 'string' ? input : { ...input, slots: input.slots.map(scaled) })),
    layout: layout + (standardise ? ', standardised' : ''),
    missingAs,
    padding,
  }));
}

function withUnfitted(field: Field, available: AvailableColumns): Field {
  if (field.kind !== 'choice' || field.columns.length > 1 || field.options.length === 0) return field;
  const known = new Set(field.options.map(({ cells }) => cells[0]));
  const unfitted = available.valuesOf(field.columns[0])?.filter((value) => !known.has(value)) ?? [];
  return unfitted.length > 0 ? { ...field, unfitted } : field;
}

function withUnit(field: Field, stated: Map<number, string>): Field {
  const unit = field.kind === 'quantity' && unitOf(field.name, stated.get(field.column));
  return unit ? { ...field, unit } : field;
}

function probeOf(name: string, column: number, fields: Field[], rows: TableRow[]): TableView['probes'] {
  const place = fields.findIndex((field) => columnsOf(field).includes(column));
  if (place < 0) return [];
  const field = fields[place];
  const sorted = numbersIn(rows, column).sort((a, b) => a - b);
  const few = [...new Set(sorted)];
  const numbers =
    few.length <= MAX_COUNTERFACTUALS
      ? few
      : COUNTERFACTUAL_QUANTILES.map((q) => sorted[Math.floor(q * sorted.length)]);
  const values =
    field.kind === 'choice'
      ? field.options.flatMap(({ cells, isMissing }) => (isMissing ? [] : [cells])).slice(0, MAX_COUNTERFACTUALS)
      : numbers.map((value) => [value]);
  return values.length > 1 ? [{ name, field: place, values }] : [];
}

/** How the model fits the tables that name the columns, and those with the tables of `data.test`. */
async function matchedTables(
  model: ModelToFeed,
  config: RunConfig,
): Promise<Match & Record<'tables' | 'testTables', LabelledTable[]>> {
  const { data, task } = config;
  const options = readOptions(data);
  const read = (paths: string[]): Promise<LabelledTable[]> =>
    Promise.all(paths.map((path) => (isTruthKind(task) ? readBareTable : readLabelledTable)(path, options)));
  const [tables, testTables] = [await read(data.train.length > 0 ? data.train : data.test), await read(data.test)];
  if (isTruthKind(task)) {
    const match = matchTruths(model, tables, data, task);
    const labelled = (table: LabelledTable): LabelledTable => withTruths(table, task, match.labelColumns, options);
    return { ...match, tables: tables.map(labelled), testTables: testTables.map(labelled) };
  }
  const match = orRefusal(() => matchColumns(model, tables, data));
  checkOtherTask(model, tables, config, match);
  if (match instanceof UserError) throw match;
  return { ...match, tables, testTables };
}

/** Names and categories come from `data.train`, or else from `data.test`. All that is fitted leaves held-out rows out. */
export async function tableConventions(
  model: ModelToFeed,
  config: RunConfig,
  resources: Resources,
): Promise<Conventions<TableView, TableEncoding>> {
  const { data } = config;
  const options = readOptions(data);
  const { maxColumns, maxMove, nearRealRows } = searchOptions.parse(config.search);
  const { available, labelColumns, layouts, placesOf, tables, testTables } = await matchedTables(model, config);
  const { labelColumn } = available;
  const groups = placesOf(data.groups, 'data.groups');
  const declared = {
    used: usedColumns(layouts[0]),
    immutable: [
      ...groups,
      ...placesOf(options.ignore, 'data.ignore'),
      ...placesOf(options.immutable, 'data.immutable'),
      ...placesOf(data.cluster ? [data.cluster] : [], 'data.cluster'),
    ],
    categorical: placesOf(options.categorical, 'data.categorical'),
    oneHot: options.oneHot.map((group) => placesOf(group, 'data.oneHot')),
  };
  const rules = options.rules.map((rule) => parseRule(rule, available.columns));
  const columns = withUnread(available.columns, [...declared.used, ...declared.oneHot.flat(), ...ruledColumns(rules)]);
  const rows = fittingRows(tables, testTables, columns, data, labelColumn !== null && data.labelled !== false);
  const encodings = await encodingsOf(model, available, layouts, (column) => {
    const { mean, sd } = meanAndSd(numbersIn(rows, column));
    return { mean, sd: sd || 1 };
  });

  const units = new Map(
    Object.entries(options.units ?? {}).map(([name, unit]) => [placesOf([name], 'data.units')[0], unit]),
  );
  const fields = fitFields(columns, rows, declared, maxMove).map((field) =>
    withCoarseRange(withUnit(withUnfitted(field, available), units)),
  );
  if (mutableFields({ fields }).length === 0) {
    throw new UserError('No column may change. Take some off data.immutable or data.groups, or raise search.maxMove.');
  }
  const { scope, declared: vouchedFor } = gateOf(config);
  const view: TableView = {
    columns,
    labelColumn,
    ...(isTruthKind(config.task) && { labelColumns }),
    rows: rows.length,
    fields,
    probes: groups.flatMap((column, i) => probeOf(data.groups[i], column, fields, rows)),
    rules,
    maxColumns,
    maxMove,
    realRows: nearRealRows ? await storeRealRows(fitRealRows(fields, rows), resources) : null,
    ...(typeof modelOptions.parse(model.config).missingAs === 'number' && { fillsMissing: true }),
    gated: { scope, declared: vouchedFor },
  };
  const stated = model.answer ? 'its own' : "from the model's inputs";
  const origin = encodings.length > 1 ? 'chosen by clean accuracy' : stated;
  return { views: [view], encodings, origin };
}

/** A model with the inputs of the collection's own is fed as that was. Any other is fitted to the same columns. */
export async function inheritedConventions(
  model: ModelToFeed,
  { view, encoding }: Preprocessing<TableView, TableEncoding>,
): Promise<Conventions<TableView, TableEncoding>> {
  const { features, standardise, missingAs = encoding.missingAs } = modelOptions.parse(model.config);
  const { inputs } = model.signature;
  const slots = encoding.inputs.flatMap((input) => input.slots);
  const isAlike =
    inputs.length === encoding.inputs.length &&
    inputs.every(({ name, type, shape }, i) => {
      const own = encoding.inputs[i];
      const fits = own.isVector
        ? shape.length === 1
        : shape.length === 2 && (shape[1] ?? own.slots.length) === own.slots.length;
      return fits && type === own.type && (inputs.length === 1 || name === own.name);
    });
  const origin = "the collection's";
  if (isAlike && !features && !standardise) {
    const renamed = encoding.inputs.map((input, i) => ({ ...input, name: inputs[i].name }));
    return { views: [view], encodings: [{ ...encoding, inputs: renamed, missingAs }], origin };
  }
  const available: AvailableColumns = {
    columns: view.columns,
    labelColumn: view.labelColumn,
    valuesOf(column) {
      const field = view.fields.find((each) => String(columnsOf(each)) === String(column));
      const isCategory =
        view.columns[column].isText || slots.some((s) => s.column === column && s.equals !== undefined);
      return field?.kind === 'choice' && isCategory
        ? sortedValues([...field.options.map(({ cells }) => cells[0]), ...(field.unfitted ?? [])])
        : null;
    },
    sets: [usedColumns(encoding).sort((a, b) => a - b), range(view.columns.length)],
  };
  const listed = features?.map(String);
  const layouts = model.answer
    ? [layoutByName(model, available, listed)]
    : layoutsOf(model.name, inputs, available, listed);
  const lacking = usedColumns(layouts[0]).filter((column) => view.columns[column].unread);
  if (lacking.length > 0) {
    throw new UserError(
      `${model.name} takes ${quoteSome(lacking.map((column) => view.columns[column].name))}, and a collection has only the columns that its own model took. Give ${model.name} a run of its own.`,
    );
  }
  const encodings = await encodingsOf(model, available, layouts, (column) => {
    const field = view.fields.find((each) => each.kind === 'quantity' && each.column === column);
    const { mean, sd } =
      slots.find((slot) => slot.column === column && slot.sd) ?? (field?.kind === 'quantity' ? field : {});
    if (mean !== undefined) return { mean, sd: sd || 1 };
    throw new UserError(
      `The collection has no mean of ${quote(view.columns[column].name)}. Put the scaler in the model.`,
    );
  });
  return { views: [view], encodings, origin: `${origin} columns` };
}
