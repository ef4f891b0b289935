import { z } from 'zod';
import type { Shown } from '../../core/samples/shown.js';
import { quote } from '../../files/wording.js';
import type { SampleRecord } from '../domain.js';
import { type Cell, differs, type Field, fedColumns, optionOf, type TableRow, type TableView } from './view.js';

const FIELDS_SHOWN = 8;

export function textOf(field: Field, row: TableRow): string {
  if (field.kind === 'choice' && field.columns.length > 1) return field.options[optionOf(field, row)]?.name ?? 'other';
  return String(row[field.kind === 'choice' ? field.columns[0] : field.column] ?? '') || '(missing)';
}

/** The changed fields, the group columns, and as many others as make a short list. */
export async function showRows(clean: TableRow, changed: TableRow, view: TableView): Promise<[Shown, Shown]> {
  const moved = view.fields.filter((field) => differs(field, clean, changed));
  const wanted = new Set([...moved, ...view.probes.map(({ field }) => view.fields[field]), ...view.fields]);
  const kept = [...wanted].slice(0, Math.max(FIELDS_SHOWN, moved.length));
  const side = (row: TableRow): Shown => ({
    fields: view.fields
      .filter((field) => kept.includes(field))
      .map((field) => ({ name: field.name, spans: [{ text: textOf(field, row), changed: moved.includes(field) }] })),
  });
  return [side(clean), side(changed)];
}

export function toRecord(row: TableRow, view: TableView): SampleRecord {
  const fed = fedColumns(view);
  return { columns: Object.fromEntries(view.columns.flatMap(({ name }, i) => (fed.has(i) ? [[name, row[i]]] : []))) };
}

export function fromRecord({ columns }: SampleRecord, view: TableView): { sample: TableRow } | { unreadable: string } {
  const sample: TableRow = [];
  const fed = fedColumns(view);
  for (const [place, { name, isText }] of view.columns.entries()) {
    const value: z.ZodType<Cell> = isText ? z.string() : z.number().nullable();
    const cell = (fed.has(place) ? value : value.nullable().default(null)).safeParse(columns[name]);
    if (!cell.success) return { unreadable: `${quote(name)} is not ${isText ? 'a text' : 'a number or null'}` };
    sample.push(cell.data);
  }
  return { sample };
}
