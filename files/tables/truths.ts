// Truths that are not one class: a number, or a set of labels.
import { checkCount, LIMITS } from '../../core/config/limits.js';
import { UserError } from '../../core/util/errors.js';
import { cleanLabel } from '../labels.js';
import { compareText } from '../walk.js';
import { quote } from '../wording.js';
import { type DecimalMark, decimalMarkOf, isMissing, looksNumeric, parseNumber } from './numbers.js';

/** The tasks that have such truths. */
export type TruthKind = 'regression' | 'multi-label';

/** A number in decimal, or the JSON of a list of names. */
export type Truth = string | { unreadable: string };

/** How the cells of some columns hold the truths. */
export interface TruthReader {
  /** The labels that occur or have a column; for numbers, the name of their column. */
  labels: string[];
  /** Only where each label has a column. */
  classNames?: string[];
  read(cells: string[]): Truth;
}

export const TRUTH_COLUMNS: Record<TruthKind, string[]> = {
  regression: ['label', 'labels', 'target', 'y', 'outcome', 'score', 'value', 'rating'],
  'multi-label': ['labels', 'label', 'tags', 'classes', 'categories', 'targets', 'target', 'finding labels'],
};

/** A column with no more different numbers than this may hold classes. */
export const MANY_NUMBERS = 20;

const MAX_STRAY_VALUES = 2;
const NO_LABEL = { unreadable: 'it has no label' };
const WITH_UNIT = /^[-+(]?(\p{Sc}\s?[-+]?\d[\d.,' ]*|\d[\d.,' ]*\s?[\p{Sc}\p{L}%°][\p{L}/²³]{0,5})\)?$/u;
const FLAGS: Record<string, boolean> = { '0': false, false: false, no: false, '1': true, true: true, yes: true };
/** The first that any cell has parts the names, so that "Food, dining|Travel" has two. */
const SEPARATORS = ['|', ';', ','];
const QUOTED = /"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'/g;

/** Whether nearly all the cells are numbers, if perhaps with a unit. */
export function holdsNumbers(cells: Iterable<string>): boolean {
  const filled = [...cells].filter((cell) => !isMissing(cell));
  return filled.filter((cell) => looksNumeric(cell) || WITH_UNIT.test(cell)).length > 0.9 * filled.length;
}

function flagIn(cell: string): boolean | undefined {
  const key = Object.hasOwn(FLAGS, cell) ? cell : cleanLabel(cell).toLowerCase();
  return Object.hasOwn(FLAGS, key) ? FLAGS[key] : undefined;
}

export function holdsFlags(cells: Iterable<string>): boolean {
  const filled = [...cells].filter((cell) => !isMissing(cell));
  return filled.length > 0 && filled.every((cell) => flagIn(cell) !== undefined);
}

/** `cells` are of rows. A few other values, such as -1 for "uncertain", must not cost a label its column in silence. */
export function holdsMostlyFlags(cells: string[]): boolean {
  const filled = cells.filter((cell) => !isMissing(cell));
  const others = filled.filter((cell) => flagIn(cell) === undefined);
  return others.length < filled.length / 2 && new Set(others).size <= MAX_STRAY_VALUES;
}

function markOf(where: string, cells: string[]): DecimalMark {
  const mark = decimalMarkOf(cells);
  const open = !mark && cells.find((cell) => cell.includes(',') && looksNumeric(cell));
  if (!open) return mark ?? '.';
  throw new UserError(
    `${where} has ${quote(open)}, which may be in thousands or have three decimals, and no other number tells. ` +
      `Write it as ${open.replace(',', '')}, or as ${open.replace(',', '.')}.`,
  );
}

/** `cells` are all the different ones of the column. Without `given`, they tell their decimal mark. */
export function numberReader(path: string, column: string, cells: Set<string>, given?: DecimalMark): TruthReader {
  const where = `The column ${quote(column)} of ${path}`;
  const filled = [...cells].filter((cell) => !isMissing(cell));
  if (filled.length === 0) throw new UserError(`${where} is empty. Fill it, or set data.labelled: false.`);
  const mark = given ?? markOf(where, filled);
  // Ledgers put the minus last. To skip those rows would leave out every loss.
  const numberOf = (cell: string): number => parseNumber(cell.replace(/^(\d.*)-$/, '-$1'), mark);
  const words = filled.filter((cell) => Number.isNaN(numberOf(cell)));
  // To skip the few cells that have a unit, such as "1.2M" among thousands, would leave out the largest values.
  const withUnit = words.find((cell) => WITH_UNIT.test(cell));
  if (withUnit) {
    throw new UserError(
      `${where} has ${quote(withUnit)}, with a currency or a unit. Save it as bare numbers, in the unit that the model predicts.`,
    );
  }
  if (words.length > filled.length / 2) {
    throw new UserError(`${where} holds ${quote(words[0])}, and no numbers. Name the right one in data.labelColumn.`);
  }
  return {
    labels: [column],
    read([cell]) {
      if (isMissing(cell)) return NO_LABEL;
      const value = numberOf(cell);
      return Number.isNaN(value) ? { unreadable: `its label ${quote(cell)} is no number` } : String(value);
    },
  };
}

/** A column for each label. */
export function flagReader(names: string[]): TruthReader {
  return {
    labels: names,
    classNames: names,
    read(cells) {
      const flags = cells.map(flagIn);
      const bad = flags.indexOf(undefined);
      if (bad < 0) return JSON.stringify(names.filter((_, place) => flags[place]));
      return { unreadable: `it has ${quote(cells[bad])} for the label ${quote(names[bad])}, and not 0 or 1` };
    },
  };
}

/** A JSON list, or a list, tuple, set or array as Python prints it. Null for any other cell. */
function itemsIn(cell: string): string[] | null {
  const inner = /^(?:\[(.*)\]|\((.*[,'"]|)\)|\{(.*)\}|set\(\))$/s.exec(cell)?.slice(1).join('');
  if (inner === undefined) return null;
  const unescaped = (text: string): string =>
    text.replace(/\\(?:u([\da-f]{4})|(.))/gi, (_, code, other) => other ?? String.fromCharCode(parseInt(code, 16)));
  if (/["']/.test(inner)) return [...inner.matchAll(QUOTED)].map((match) => unescaped(match[1] ?? match[2]));
  return inner.split(inner.includes(',') ? ',' : /\s+/);
}

/** Spaces part the names only where they make far fewer of them, or numbers. */
function separatorOf(cells: string[]): string | RegExp {
  const words = new Set(cells.flatMap((cell) => cell.split(/\s+/)));
  const isSpaced = words.size < cells.length || [...words].every((word) => /^\d+$/.test(word));
  return SEPARATORS.find((mark) => cells.some((cell) => cell.includes(mark))) ?? (isSpaced ? /\s+/ : SEPARATORS[0]);
}

/** One cell with a sample's labels: their names or numbers, or a 0 or 1 for each. An empty cell has none. */
export function listReader(path: string, column: string, cells: Set<string>): TruthReader {
  const where = `The column ${quote(column)} of ${path}`;
  const map = [...cells].find((cell) => /^\{.*["']\s*:/s.test(cell));
  if (map) throw new UserError(`${where} has ${quote(map)}, which is no list. List the labels that a sample has.`);
  const isEmpty = (cell: string): boolean => /^(|nan|null)$/i.test(cell);
  const separator = separatorOf([...cells].filter((cell) => !isEmpty(cell) && !itemsIn(cell)));
  const lists = new Map(
    [...cells].map((cell) => [
      cell,
      (isEmpty(cell) ? [] : (itemsIn(cell) ?? cell.split(separator))).map(cleanLabel).filter(Boolean),
    ]),
  );
  const filled = [...lists.values()].filter(({ length }) => length > 0);
  if (filled.length === 0)
    throw new UserError(`${where} has no label in any row. Fill it, or set data.labelled: false.`);
  const [{ length: width }] = filled;
  const areFlags = filled.every((items) => items.length === width && holdsFlags(items));
  // Lists of numbers repeat none, and [0, 1] alone could be either.
  if (areFlags && width > 1 && filled.some((items) => new Set(items).size < width || items[0] > items[1])) {
    const flags = flagReader(filled[0].map((_, place) => String(place)));
    return {
      labels: flags.labels,
      read: ([cell]) => (lists.get(cell)?.length ? flags.read(lists.get(cell) ?? []) : NO_LABEL),
    };
  }
  const labels = [...new Set(filled.flat())].sort(compareText);
  checkCount(where, labels.length, LIMITS.labels, 'different labels', 'Check that it is the column of the labels.');
  return { labels, read: ([cell]) => JSON.stringify(lists.get(cell) ?? []) };
}

/** Whether cells that were read as single classes are lists of them. */
export function areLists(cells: string[]): boolean {
  if (cells.some((cell) => cell.startsWith('[')) && cells.every((cell) => itemsIn(cell))) return true;
  const separator = separatorOf(cells);
  return new Set(cells.flatMap((cell) => cell.split(separator).map((name) => name.trim()))).size < cells.length;
}
