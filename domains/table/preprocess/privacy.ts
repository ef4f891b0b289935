import { clamp } from '../../../core/util/arrays.js';
import type { Resources } from '../../domain.js';
import { loadRealRows, storeRealRows, withoutSingleRows } from '../change/real-rows.js';
import { type Field, fedColumns, ruledColumns, type TableView, type ViewColumn } from '../view.js';

/** The ends of a range and the median are cells of single rows, so they are kept only to about a hundredth of the spread. */
export function withCoarseRange(field: Field): Field {
  if (field.kind === 'choice' || field.sd === 0) return field;
  const decimals = Math.min(field.decimals, Math.ceil(2 - Math.log10(field.sd)));
  const rounded = (value: number, round: (steps: number) => number): number =>
    Number((round(Number((value * 10 ** decimals).toPrecision(15))) / 10 ** decimals).toFixed(Math.max(0, decimals))) +
    0;
  const [min, max] = [rounded(field.min, Math.ceil), rounded(field.max, Math.floor)];
  return { ...field, min, max, median: clamp(rounded(field.median, Math.round), min, max) };
}

export function withUnread(columns: ViewColumn[], needed: number[]): ViewColumn[] {
  const read = new Set(needed);
  return columns.map((column, place) => (read.has(place) ? column : { ...column, unread: true }));
}

/** A stored view may name real rows themselves, which an export must not carry. */
export async function exportedView(view: TableView, resources: Resources): Promise<TableView> {
  const real = await loadRealRows(view, resources);
  const realRows = real && (await storeRealRows(withoutSingleRows(view.fields, real), resources));
  const columns = withUnread(view.columns, [...fedColumns(view), ...ruledColumns(view.rules)]);
  return { ...view, columns, fields: view.fields.map(withCoarseRange), realRows };
}
