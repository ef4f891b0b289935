import type { Row } from '../../../core/samples/scores.js';
import { isRefusal } from '../../../core/util/errors.js';
import { type Cell, columnsOf, type Field, optionOf, type TableRow, type TableView, withCells } from '../view.js';

type Rows = (rows: TableRow[]) => Promise<Row[]>;

/** A field's cells where they hold what no real row does. Far numbers of one sign and size stand for each other. */
function oddCells(field: Field, row: TableRow): Cell[] | null {
  if (field.kind === 'choice') return optionOf(field, row) < 0 ? field.columns.map((column) => row[column]) : null;
  const value = row[field.column];
  if (typeof value !== 'number') return field.hasMissing ? null : [value];
  if (value >= field.min && value <= field.max) return null;
  const size = 10 ** Math.max(-field.decimals, Math.floor(Math.log10(Math.abs(value) || 1)));
  const towardsRange = value > field.max ? Math.floor : Math.ceil;
  return [Number((towardsRange(value / size) * size).toFixed(field.decimals))];
}

function typicalRow({ columns, fields }: TableView): TableRow {
  const cellsOf = (field: Field): Cell[] =>
    field.kind === 'quantity' ? [field.median] : (field.options[0]?.cells ?? columnsOf(field).map(() => ''));
  return fields.reduce((row, field) => withCells(row, field, cellsOf(field)), Array<Cell>(columns.length).fill(null));
}

/**
 * Many models raise an error on a null or an unknown category. That is an outcome of an incident, and no fault of the
 * run, so such a row gets NaN, which is no answer. An error on an ordinary row still ends the run.
 */
export function withRefusals(rows: Rows, view: TableView): Rows {
  const typical = typicalRow(view);
  const refused = new Map<string, boolean>();
  let width: number | undefined;
  const answerTo = (some: TableRow[]): Promise<Row[] | null> =>
    rows(some).catch((error: unknown) => (isRefusal(error) ? null : Promise.reject(error)));
  const isOdd = (row: TableRow): boolean => view.fields.some((field) => oddCells(field, row));

  /** Each odd cell is tried once in a typical row, since a model behind a server may be slow to fail. */
  async function hasRefusedCell(row: TableRow): Promise<boolean> {
    for (const field of view.fields) {
      const cells = oddCells(field, row);
      if (!cells) continue;
      const key = JSON.stringify([field.name, cells]);
      if (!refused.has(key)) refused.set(key, (await answerTo([withCells(typical, field, cells)])) === null);
      if (refused.get(key)) return true;
    }
    return false;
  }

  async function withoutRefused(batch: TableRow[], outputs: number): Promise<Row[]> {
    const kept: TableRow[] = [];
    for (const row of batch) if (!(await hasRefusedCell(row))) kept.push(row);
    const together = kept.length > 0 ? await answerTo(kept) : [];
    const answers = new Map<TableRow, Row | undefined>();
    for (const [i, row] of kept.entries())
      answers.set(row, together?.[i] ?? (await (isOdd(row) ? answerTo : rows)([row]))?.[0]);
    return batch.map((row) => answers.get(row) ?? new Float32Array(outputs).fill(Number.NaN));
  }

  return async (batch) => {
    if (width !== undefined) return withoutRefused(batch, width);
    try {
      return await rows(batch);
    } catch (error) {
      if (isRefusal(error) && batch.some(isOdd)) width = (await answerTo([typical]))?.[0].length;
      if (width === undefined) throw error;
      return withoutRefused(batch, width);
    }
  };
}
