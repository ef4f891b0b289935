export type DecimalMark = '.' | ',';

const PLAIN = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = {
  '.': /^[+-]?[1-9]\d{0,2}([,' ’]\d{3})+(\.\d+)?$/,
  ',': /^[+-]?[1-9]\d{0,2}([.' ’]\d{3})+(,\d+)?$/,
};
const MISSING = /^(|\?|na|n\/a|#n\/a|<na>|nan|null|none|-)$/i;

export function isMissing(cell: string): boolean {
  return cell.length <= 4 && MISSING.test(cell);
}

/** A number as people and spreadsheets write it, or NaN. True and false are 1 and 0. */
export function parseNumber(cell: string, mark: DecimalMark = '.'): number {
  if (mark === '.' && PLAIN.test(cell)) return finiteOrNaN(cell);
  // Accountants write a negative amount in brackets.
  const text = cell
    .normalize('NFKC')
    .replace('−', '-')
    .replace(/^\((\d[\d.,' ]*)\)$/, '-$1');
  if (/^(true|false)$/i.test(text)) return Number(text.length === 4);
  const isGrouped = GROUPED[mark].test(text);
  const digits = (isGrouped ? text.replace(mark === '.' ? /[^\d.+-]/g : /[^\d,+-]/g, '') : text).replace(mark, '.');
  return PLAIN.test(digits) && (isGrouped || mark === '.' || !text.includes('.')) ? finiteOrNaN(digits) : Number.NaN;
}

function finiteOrNaN(digits: string): number {
  const value = Number(digits);
  return Number.isFinite(value) ? value + 0 : Number.NaN;
}

export function looksNumeric(cell: string): boolean {
  return !Number.isNaN(parseNumber(cell)) || !Number.isNaN(parseNumber(cell, ','));
}

/** The mark that most of the telling cells have. `1,234` tells nothing, as it reads either way. */
export function decimalMarkOf(cells: Iterable<string>): DecimalMark | null {
  let lead = 0;
  for (const cell of cells) {
    if (!/[.,]/.test(cell)) continue;
    lead += Number(Number.isNaN(parseNumber(cell, ','))) - Number(Number.isNaN(parseNumber(cell, '.')));
  }
  if (lead === 0) return null;
  return lead > 0 ? '.' : ',';
}

/** For a cell that stands alone, and has no thousands. */
export function numberIn(cell: string): number {
  return parseNumber(cell, decimalMarkOf([cell]) ?? (cell.includes(',') ? ',' : '.'));
}
