import { stringify } from 'csv-stringify/sync';

/** What a spreadsheet would run. A text that is marked already gets one more mark, so that it too reads back. */
export const FORMULA = /^['\s]*[=+\-@＝＋－＠]/;

/** CSV that a spreadsheet opens as it is: no text becomes a formula, and accents survive. The first row is the header. */
export function csvText(rows: (string | number | null)[][]): string {
  const text = stringify(rows, {
    cast: { string: (cell) => (FORMULA.test(cell) ? `'${cell}` : cell) },
    quoted_match: /[;|\t\r]/,
  });
  // Excel takes a file without a byte-order mark for Windows-1252.
  return /\P{ASCII}/u.test(text) ? `\ufeff${text}` : text;
}

/** A cell as it was before `csvText` marked it as text. */
export function unmarked(cell: string): string {
  return cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
}
