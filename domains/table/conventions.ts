import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { range, uniqueBy } from '../../core/collections.js';
import type { RunConfig } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { shortList } from '../../core/format.js';
import { LIMITS } from '../../core/limits.js';
import type { Conventions, ModelToFeed, Preprocessing, Resources } from '../domain.js';
import { compareText } from '../files/walk.js';
import { quote } from '../files/wording.js';
import { holdsText, isKey } from './column-kinds.js';
import { type Slot, type TableEncoding, usedColumns } from './encoding.js';
import { fitFields, MAX_OPTIONS, meanAndSd, numbersIn } from './fields.js';
import { parseRule } from './gate.js';
import { findName, placeOf, readLabelledTable } from './labelled-table.js';
import { layoutsOf, type Offer } from './layouts.js';
import { type ColumnName, dataOptions, modelOptions, searchOptions } from './options.js';
import { fitRealRows } from './real-rows.js';
import { rowReader } from './source.js';
import { type Cell, columnsOf, type Field, mutableFields, type TableRow, type TableView } from './view.js';

const MAX_COUNTERFACTUALS = 8;
const COUNTERFACTUAL_QUANTILES = [0.1, 0.5, 0.9];

function sortedValues(cells: Cell[]): (string | number)[] {
  const values = [...new Set(cells)].filter((cell) => cell !== null);
  return values.sort((a, b) => (typeof a === 'string' ? compareText(a, String(b)) : a - Number(b)));
}

/** pandas keeps the space after a comma, and a model that learned " Private" does not know "Private". */
async function paddingOf({ folder, signature }: ModelToFeed, texts: string[]): Promise<string> {
  if (!signature.inputs.some(({ type }) => type === 'string')) return '';
  const names = (await readdir(folder)).filter((name) => /\.onnx$/i.test(name));
  const model = Buffer.concat(await Promise.all(names.map((name) => readFile(join(folder, name)))));
  // In the file, a short text stands behind its length.
  const known = (padding: string): number =>
    texts.slice(0, 100).filter((text) => {
      const bytes = Buffer.from(padding + text);
      return model.includes(Buffer.concat([Buffer.of(bytes.length), bytes]));
    }).length;
  return known(' ') > known('') ? ' ' : '';
}

async function encodingsOf(
  model: ModelToFeed,
  offer: Offer,
  features: string[] | undefined,
  scaleOf: (column: number) => Pick<Slot, 'mean' | 'sd'>,
): Promise<TableEncoding[]> {
  const { standardise, missingAs } = modelOptions.parse(model.config);
  const texts = range(offer.columns.length).flatMap((column) => offer.valuesOf(column)?.slice(0, 10) ?? []);
  const padding = await paddingOf(model, texts.map(String));
  const scaled = (slot: Slot): Slot =>
    standardise && slot.equals === undefined && !slot.codes ? { ...slot, ...scaleOf(slot.column) } : slot;
  return layoutsOf(model.name, model.signature.inputs, offer, features).map(({ inputs, layout }) => ({
    inputs: inputs.map((input) => (input.type === 'string' ? input : { ...input, slots: input.slots.map(scaled) })),
    layout: layout + (standardise ? ', standardised' : ''),
    missingAs,
    padding,
  }));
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

/** The view is fitted on `data.train`, or else on the features of `data.test`. No label is read. */
export async function tableConventions(
  model: ModelToFeed,
  { data, search }: RunConfig,
  resources: Resources,
): Promise<Conventions<TableView, TableEncoding>> {
  const options = dataOptions.parse(data);
  const { maxColumns, maxMove, nearRealRows } = searchOptions.parse(search);
  const paths = data.train.length > 0 ? data.train : data.test;
  const tables = await Promise.all(paths.map((path) => readLabelledTable(path, options)));
  const [first] = tables;
  if (first.width > LIMITS.featureColumns) {
    throw new UserError(`${first.path} has ${first.width} columns, past the limit of ${LIMITS.featureColumns}.`);
  }
  const labelColumn = first.names[first.labelColumn];
  const textInputs = model.signature.inputs.filter(({ type }) => type === 'string').map(({ name }) => name);
  const columns = first.names
    .map((name, column) => ({ name, isText: findName(textInputs, name) >= 0 || holdsText(first, column) }))
    .toSpliced(first.labelColumn, 1);
  const rows = tables
    .flatMap((table) => {
      const read = rowReader(table, columns);
      return table.rows.map(({ cells }) => read(cells));
    })
    .filter((row) => typeof row !== 'string');
  if (rows.length === 0) throw new UserError(`${shortList(paths)} has no readable row. Check its cells.`);
  const placesOf = (wanted: ColumnName[], setting: string): number[] =>
    wanted.map((name) => {
      const place = placeOf(first.names, name, setting);
      if (place !== first.labelColumn) return place - Number(place > first.labelColumn);
      throw new UserError(
        `${setting} names ${quote(labelColumn)}, which was read as the class. Name the class in data.labelColumn.`,
      );
    });

  const groups = placesOf(data.groups, 'data.groups');
  const categorical = placesOf(options.categorical, 'data.categorical');
  const ignored = placesOf(options.ignore, 'data.ignore');
  const keys = range(columns.length).filter((column) => isKey(columns[column], column, rows));
  const values = columns.map(({ isText }, column) =>
    isText || categorical.includes(column) ? sortedValues(rows.map((row) => row[column])) : null,
  );
  const without = (...left: number[][]): number[] =>
    range(columns.length).filter((column) => ![ignored, ...left].some((each) => each.includes(column)));
  const offer: Offer = {
    columns,
    labelColumn,
    valuesOf: (column) => values[column]?.slice(0, 20 * MAX_OPTIONS) ?? null,
    sets: uniqueBy([without(keys), without(), without(keys, groups), without(groups)], String),
  };
  const features = modelOptions
    .parse(model.config)
    .features?.map((name) => (typeof name === 'number' ? columns[placesOf([name], '"features"')[0]].name : name));
  const encodings = await encodingsOf(model, offer, features, (column) => {
    const { mean, sd } = meanAndSd(numbersIn(rows, column));
    return { mean, sd: sd || 1 };
  });

  const declared = {
    used: usedColumns(encodings[0]),
    immutable: [...groups, ...ignored, ...placesOf(options.immutable, 'data.immutable')],
    categorical,
    oneHot: options.oneHot.map((group) => placesOf(group, 'data.oneHot')),
  };
  const fields = fitFields(columns, rows, declared, maxMove);
  if (mutableFields({ fields }).length === 0) {
    throw new UserError('No column may change. Take some off data.immutable or data.groups, or raise search.maxMove.');
  }
  const view: TableView = {
    columns,
    labelColumn,
    rows: rows.length,
    fields,
    probes: groups.flatMap((column, i) => probeOf(data.groups[i], column, fields, rows)),
    rules: options.rules.map((rule) => parseRule(rule, columns)),
    maxColumns,
    maxMove,
    realRows: nearRealRows ? await resources.put(Buffer.from(JSON.stringify(fitRealRows(fields, rows)))) : null,
  };
  const origin = encodings.length > 1 ? 'chosen by clean accuracy' : "from the model's inputs";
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
  const offer: Offer = {
    columns: view.columns,
    labelColumn: view.labelColumn,
    valuesOf(column) {
      const field = view.fields.find((each) => String(columnsOf(each)) === String(column));
      const isCategory =
        view.columns[column].isText || slots.some((s) => s.column === column && s.equals !== undefined);
      return field?.kind === 'choice' && isCategory ? sortedValues(field.options.map(({ cells }) => cells[0])) : null;
    },
    sets: [usedColumns(encoding).sort((a, b) => a - b), range(view.columns.length)],
  };
  const encodings = await encodingsOf(model, offer, features?.map(String), (column) => {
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
