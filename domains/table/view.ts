import { z } from 'zod';

const cell = z.union([z.number(), z.string(), z.null()]);
const place = z.number().int().min(0);

/** Null is a missing number. A missing text keeps the spelling of the data, such as `?`. */
export type Cell = z.output<typeof cell>;
export type TableRow = Cell[];

const common = { name: z.string(), mutable: z.boolean() };

const quantity = z.object({
  ...common,
  kind: z.literal('quantity'),
  column: place,
  min: z.number(),
  max: z.number(),
  mean: z.number(),
  median: z.number(),
  sd: z.number().min(0),
  /** 0 for a column of whole numbers. */
  decimals: z.number().int().min(0).max(20),
  hasMissing: z.boolean(),
});

/** A category, a flag or a one-hot group: columns that together hold one of a few options. */
const choice = z.object({
  ...common,
  kind: z.literal('choice'),
  columns: z.array(place).min(1),
  /** The most frequent first. */
  options: z.array(z.object({ name: z.string(), cells: z.array(cell), isMissing: z.boolean() })),
});

const side = z.union([z.object({ column: place }), z.number()]);

export const viewSchema = z.object({
  /** All but the label. */
  columns: z.array(z.object({ name: z.string(), isText: z.boolean() })),
  labelColumn: z.string(),
  /** The rows that it was fitted on. */
  rows: z.number().int().min(1),
  /** What the model takes, as the units in which it changes. */
  fields: z.array(z.discriminatedUnion('kind', [quantity, choice])),
  /** For each group column that the model takes: its field, and the values that a counterfactual gives it. */
  probes: z.array(z.object({ name: z.string(), field: place, values: z.array(z.array(cell)) })),
  rules: z.array(z.object({ lesser: side, greater: side, strict: z.boolean() })),
  maxColumns: z.number().int().min(1),
  maxMove: z.number().positive(),
  /** The artifact with the `RealRows`, unless that check is off. */
  realRows: z.hash('sha256').nullable(),
});

/** Whether all the places that a view names, and these columns too, are ones that it has. */
export function hasItsPlaces({ columns, fields, probes, rules }: TableView, more: number[]): boolean {
  const ruled = rules.flatMap(({ lesser, greater }) => [lesser, greater]).filter((each) => typeof each !== 'number');
  const places = [...more, ...fields.flatMap(columnsOf), ...ruled.map(({ column }) => column)];
  return places.every((column) => column < columns.length) && probes.every(({ field }) => field < fields.length);
}

export type Quantity = z.output<typeof quantity>;
export type Choice = z.output<typeof choice>;
export type Field = Quantity | Choice;
export type TableView = z.output<typeof viewSchema>;
export type ViewColumn = TableView['columns'][number];
export type Rule = TableView['rules'][number];

export function columnsOf(field: Field): number[] {
  return field.kind === 'quantity' ? [field.column] : field.columns;
}

/** The option that a row holds, or -1. */
export function optionOf({ columns, options }: Choice, row: TableRow): number {
  return options.findIndex(({ cells }) => cells.every((value, i) => value === row[columns[i]]));
}

export function withCells(row: TableRow, field: Field, cells: Cell[]): TableRow {
  const changed = [...row];
  for (const [i, column] of columnsOf(field).entries()) changed[column] = cells[i];
  return changed;
}

export function differs(field: Field, a: TableRow, b: TableRow): boolean {
  if (field.kind === 'quantity') return a[field.column] !== b[field.column];
  return field.columns.some((column) => a[column] !== b[column]);
}

export function mutableFields({ fields }: Pick<TableView, 'fields'>): Field[] {
  return fields.filter(({ mutable }) => mutable);
}
