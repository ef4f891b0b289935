import { z } from 'zod';
import type { Feeds } from '../../../core/samples/target.js';
import { InputRefused } from '../../../core/util/errors.js';
import { shortList } from '../../../core/util/format.js';
import { isMissing } from '../../../files/tables/numbers.js';
import { quote, quoteSome } from '../../../files/wording.js';
import type { Cell, TableRow, TableView } from '../view.js';

/** One input value of a model. */
const slot = z.object({
  column: z.number().int().min(0),
  /** A one-hot value: 1 where the column holds this. */
  equals: z.union([z.string(), z.number()]).optional(),
  /** A text is fed as its place in this list. */
  codes: z.array(z.string()).optional(),
  mean: z.number().optional(),
  sd: z.number().optional(),
});

export const encodingSchema = z.object({
  inputs: z.array(z.object({ name: z.string(), type: z.string(), isVector: z.boolean(), slots: z.array(slot).min(1) })),
  /** How the columns are laid out, in words. */
  layout: z.string(),
  missingAs: z.union([z.number(), z.string()]).optional(),
  /** What the model has before each text: a space, if it learned from a file with ", " between the cells. */
  padding: z.string(),
});

export type Slot = z.output<typeof slot>;
export type TableEncoding = z.output<typeof encodingSchema>;

function numberOf(cell: Cell, { equals, codes, mean = 0, sd = 1 }: Slot, { missingAs }: TableEncoding): number {
  if (equals !== undefined) return Number(cell === equals);
  if (codes) return codes.indexOf(String(cell));
  if (cell === null) return typeof missingAs === 'number' ? missingAs : Number.NaN;
  return (Number(cell) - mean) / sd;
}

function textOf(cell: Cell, { missingAs, padding }: TableEncoding): string {
  const text = String(cell ?? '');
  return typeof missingAs === 'string' && isMissing(text) ? missingAs : padding + text;
}

export function encodeRows(rows: TableRow[], encoding: TableEncoding): Feeds {
  const feeds = encoding.inputs.map(({ name, type, isVector, slots }) => {
    const shape = isVector ? [rows.length] : [rows.length, slots.length];
    if (type === 'string') {
      return [name, { shape, data: rows.flatMap((row) => slots.map(({ column }) => textOf(row[column], encoding))) }];
    }
    const data = new (type === 'float32' ? Float32Array : Float64Array)(rows.length * slots.length);
    let at = 0;
    for (const row of rows) for (const each of slots) data[at++] = numberOf(row[each.column], each, encoding);
    if (type.startsWith('float')) return [name, { shape, data }];
    if (data.every(Number.isInteger)) return [name, { shape, data: BigInt64Array.from(data, BigInt) }];
    throw new InputRefused(
      `The model's input ${quote(name)} takes whole numbers, and the data has a fraction or a missing value for it.`,
      'Set "missingAs" on the model, or export it with a float input.',
    );
  });
  return Object.fromEntries(feeds);
}

export function usedColumns({ inputs }: Pick<TableEncoding, 'inputs'>): number[] {
  return [...new Set(inputs.flatMap(({ slots }) => slots.map(({ column }) => column)))];
}

function describeLabels({ labelColumn, labelColumns }: TableView): string {
  if (labelColumn === null) return `no column is the ${labelColumns ? 'label' : 'class'}`;
  return labelColumns ? `the labels are in ${quoteSome(labelColumns)}` : `the class is ${quote(labelColumn)}`;
}

export function describeInput(view: TableView, encoding: TableEncoding): string {
  const used = new Set(usedColumns(encoding));
  const namesOf = (items: { name: string }[]): string => shortList(items.map(({ name }) => name));
  const lists = {
    'not fed': view.columns.filter((_, column) => !used.has(column)),
    'one-hot groups': view.fields.filter((field) => field.kind === 'choice' && field.columns.length > 1),
    'never changed': view.fields.filter(({ mutable }) => !mutable),
  };
  return [
    `${used.size} columns, ${encoding.layout}${encoding.padding && ', with a space before each text'}`,
    describeLabels(view),
    ...Object.entries(lists).flatMap(([what, items]) => (items.length > 0 ? `${what}: ${namesOf(items)}` : [])),
  ].join('; ');
}
