import type { TensorInfo } from '../../../core/samples/target.js';
import { range, sum, uniqueBy } from '../../../core/util/arrays.js';
import { UserError } from '../../../core/util/errors.js';
import { count } from '../../../core/util/format.js';
import { quote, quoteSome } from '../../../files/wording.js';
import { findName, foldName } from '../read/labelled-table.js';
import type { ViewColumn } from '../view.js';
import type { Slot, TableEncoding } from './encoding.js';

/** The columns that a model may be fed. */
export interface AvailableColumns {
  columns: ViewColumn[];
  labelColumn: string | null;
  /** A category's values, sorted as scikit-learn and pandas sort them; null for any other column. */
  valuesOf(column: number): (string | number)[] | null;
  /** Sets of columns that the model may have been trained on, the likeliest first. */
  sets: number[][];
}

export type Layout = Pick<TableEncoding, 'inputs' | 'layout'>;

/** Null where the model leaves it free. */
const widthOf = ({ shape }: TensorInfo): number | null => (shape.length < 2 ? 1 : shape[1]);
const takesText = ({ type }: TensorInfo): boolean => type === 'string';

/** Assigns the slots to the inputs in order. Null if their number does not fit. */
function assignSlots(inputs: TensorInfo[], slots: Slot[], available: AvailableColumns): Layout['inputs'] | null {
  const widths = inputs.map((input) => widthOf(input) ?? (inputs.length === 1 ? slots.length : 1));
  if (sum(widths) !== slots.length || widths.includes(0)) return null;
  const coded = (slot: Slot): Slot =>
    available.columns[slot.column].isText && slot.equals === undefined
      ? { ...slot, codes: (available.valuesOf(slot.column) ?? []).map(String) }
      : slot;
  return inputs.map((input, i) => {
    const own = slots.slice(sum(widths.slice(0, i)), sum(widths.slice(0, i + 1)));
    const { name, type, shape } = input;
    return { name, type: type ?? '', isVector: shape.length === 1, slots: takesText(input) ? own : own.map(coded) };
  });
}

/** `colour`, or one of its one-hot values: `colour=red`, `colour_red`, or with a transformer's `cat__` before it. */
function slotNamed(feature: string, available: AvailableColumns): Slot | undefined {
  const names = available.columns.map(({ name }) => name);
  for (const name of new Set([feature, feature.replace(/^\w+?__/, '')])) {
    if (findName(names, name) >= 0) return { column: findName(names, name) };
    for (const column of range(names.length).filter((place) => foldName(name).startsWith(foldName(names[place])))) {
      const values = available.valuesOf(column) ?? [];
      const spelt = values.map((value) => `${names[column]}=${value}`);
      const place = findName(spelt, name.replace(`${names[column]}_`, `${names[column]}=`));
      if (place >= 0) return { column, equals: values[place] };
      // The model may know a value that this data lacks.
      if (name.startsWith(`${names[column]}=`)) return { column, equals: name.slice(names[column].length + 1) };
    }
  }
  return undefined;
}

function asListed(features: string[], inputs: TensorInfo[], available: AvailableColumns): Layout {
  const slots = features.map((feature) => {
    const slot = slotNamed(feature, available);
    if (slot) return slot;
    throw new UserError(
      `"features" lists ${quote(feature)}, which is no column of the data. Write a one-hot value as column=value.`,
    );
  });
  const assigned = assignSlots(inputs, slots, available);
  if (assigned) return { inputs: assigned, layout: 'as listed in "features"' };
  throw new UserError(
    `"features" lists ${slots.length} values, and the model takes ${takenBy(inputs)}. List each once.`,
  );
}

function oneHotOrders(set: number[], available: AvailableColumns): [string, Slot[]][] {
  const categories = set.filter((column) => available.valuesOf(column));
  const numbers = set.filter((column) => !categories.includes(column));
  const drops: [string, (values: number) => number][] = [
    ['', () => 0],
    [' without their first value', () => 1],
    [', those of two values as one', (values) => Number(values === 2)],
  ];
  const orders: [string, number[]][] = [
    ['after the numbers', [...numbers, ...categories]],
    ['before the numbers', [...categories, ...numbers]],
    ['in their places', set],
  ];
  return drops.flatMap(([dropping, dropped]) =>
    orders.map(([where, order]): [string, Slot[]] => [
      `in the file's order, with categories one-hot ${where}${dropping}`,
      order.flatMap((column): Slot[] => {
        const values = available.valuesOf(column);
        return values ? values.slice(dropped(values.length)).map((equals) => ({ column, equals })) : [{ column }];
      }),
    ]),
  );
}

/** A text input and a number input, each with all the columns of its kind. */
function byType(set: number[], inputs: TensorInfo[], available: AvailableColumns): Slot[] {
  const queues = [false, true].map((isText) => set.filter((column) => available.columns[column].isText === isText));
  const taken = inputs.flatMap((input) => queues[Number(takesText(input))].splice(0, widthOf(input) ?? set.length));
  return queues.flat().length === 0 ? taken.map((column) => ({ column })) : [];
}

function unnamedLayouts(set: number[], inputs: TensorInfo[], available: AvailableColumns): Layout[] {
  const plain = set.map((column) => ({ column }));
  const hasText = set.some((column) => available.columns[column].isText);
  const sorted = byType(set, inputs, available);
  const orders: [string, Slot[]][] = inputs.some(takesText)
    ? [["in the file's order", sorted.length > 0 ? sorted : plain]]
    : [
        [`in the file's order${hasText ? ', with texts numbered in sorted order' : ''}`, plain],
        ...oneHotOrders(set, available),
      ];
  const layouts = orders.flatMap(([layout, slots]) => {
    const assigned = assignSlots(inputs, slots, available);
    return assigned ? [{ layout, inputs: assigned }] : [];
  });
  return uniqueBy(layouts, (each) => JSON.stringify(each.inputs));
}

const takenBy = (inputs: TensorInfo[]): string => count(sum(inputs.map((input) => widthOf(input) ?? 1)));

function mismatchError(
  model: string,
  inputs: TensorInfo[],
  named: (Slot | undefined)[],
  available: AvailableColumns,
): UserError {
  const names = available.columns.map(({ name }) => name);
  const unknown = inputs.filter((_, i) => !named[i]).map(({ name }) => name);
  if (available.labelColumn !== null && findName(unknown, available.labelColumn) >= 0) {
    return new UserError(
      `${model} takes ${quote(available.labelColumn)}, which was read as the class. Name the class in data.labelColumn, or set data.labelled: false if there is none.`,
    );
  }
  const problem =
    unknown.length < inputs.length
      ? `${model} takes ${quoteSome(unknown)}, which the data lacks`
      : `${model} takes ${takenBy(inputs)} values a row, which no usual layout of the data gives`;
  const beside = available.labelColumn === null ? '' : ` beside the class in ${quote(available.labelColumn)}`;
  return new UserError(
    `${problem}: it has ${names.length} columns (${quoteSome(names)})${beside}. ` +
      'List the columns that the model was not trained on in data.ignore, or its inputs in order under "features" on the model.',
  );
}

/** The ways in which the columns fit a model's inputs. All use the same columns. */
export function layoutsOf(
  model: string,
  inputs: TensorInfo[],
  available: AvailableColumns,
  features?: string[],
): Layout[] {
  const unfit = inputs.find(({ type, shape }) => type === null || shape.length > 2);
  if (unfit) {
    throw new UserError(
      `The input ${quote(unfit.name)} of ${model} is no [rows, columns] tensor. Export it with tensor inputs, or check "domain".`,
    );
  }
  if (features) return [asListed(features, inputs, available)];
  const named = inputs.map((input) => (widthOf(input) === 1 ? slotNamed(input.name, available) : undefined));
  const byName = named.every((slot) => slot !== undefined) && assignSlots(inputs, named, available);
  if (byName) return [{ inputs: byName, layout: 'by name' }];
  // Where some names match, feeding by position would hide a renamed column.
  for (const set of named.some(Boolean) ? [] : available.sets) {
    const layouts = unnamedLayouts(set, inputs, available);
    if (layouts.length > 0) return layouts;
  }
  throw mismatchError(model, inputs, named, available);
}
