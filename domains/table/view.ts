import { z } from 'zod';
import { GATE_SCOPES } from '../../core/config/schema.js';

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
  /** Only where the user or the column's name gives it. */
  unit: z.string().optional(),
});

/** A category, a flag or a one-hot group: columns that together hold one of a few options. */
const choice = z.object({
  ...common,
  kind: z.literal('choice'),
  columns: z.array(place).min(1),
  /** The most frequent first. */
  options: z.array(z.object({ name: z.string(), cells: z.array(cell), isMissing: z.boolean() })),
  /** The values of a category that only held-out rows have. Nothing changes to them, but they have a place in a model's input. */
  unfitted: z.array(cell).optional(),
});

const side = z.union([z.object({ column: place }), z.number()]);

export const viewSchema = z.object({
  /** All but the label. An `unread` one is null in every sample, since neither the model nor a rule needs it. */
  columns: z.array(z.object({ name: z.string(), isText: z.boolean(), unread: z.boolean().optional() })),
  /** Null where the table has none. */
  labelColumn: z.string().nullable(),
  /** Only in a regression, and with several labels: all the columns of the truths. */
  labelColumns: z.array(z.string()).optional(),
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
  /** Whether the model gets a number in place of a missing one. */
  fillsMissing: z.literal(true).optional(),
  /** Which recipes the run gates; without it, all. Training keeps only their plausible changes. */
  gated: z.object({ scope: z.enum(GATE_SCOPES), declared: z.array(z.string()) }).optional(),
});

/** Whether all the places that a view names, and these columns too, are ones that it has. */
export function hasValidIndices({ columns, fields, probes, rules }: TableView, more: number[]): boolean {
  const places = [...more, ...fields.flatMap(columnsOf), ...ruledColumns(rules)];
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

export function ruledColumns(rules: Rule[]): number[] {
  return rules
    .flatMap(({ lesser, greater }) => [lesser, greater])
    .flatMap((side) => (typeof side === 'number' ? [] : side.column));
}

/** The columns that the model takes. No other leaves the user's machine. */
export function fedColumns({ fields }: Pick<TableView, 'fields'>): Set<number> {
  return new Set(fields.flatMap(columnsOf));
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
