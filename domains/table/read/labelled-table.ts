import { basename, dirname } from 'node:path';
import { suggest } from '../../../core/config/check.js';
import { checkCount, LIMITS } from '../../../core/config/limits.js';
import { range } from '../../../core/util/arrays.js';
import { OtherTask, UserError } from '../../../core/util/errors.js';
import { hashOf } from '../../../core/util/hash.js';
import { charsetOf } from '../../../files/charset.js';
import { fingerprintFiles } from '../../../files/fingerprint.js';
import { listCellOf } from '../../../files/json.js';
import { cleanLabel } from '../../../files/labels.js';
import { foldHeader, MissingColumn } from '../../../files/tables/columns.js';
import { type LoadedTable, loadTable } from '../../../files/tables/load.js';
import { isMissing, parseNumber } from '../../../files/tables/numbers.js';
import { holdsNumbers } from '../../../files/tables/truths.js';
import { readTextFile } from '../../../files/text.js';
import { findFile } from '../../../files/walk.js';
import { quote, quoteSome } from '../../../files/wording.js';
import { LoadCache } from '../../../system/cache.js';
import type { ColumnName, ReadOptions } from '../options.js';

/** A file's cells, with a name for each column and a label for each row. */
export interface LabelledTable extends LoadedTable {
  path: string;
  names: string[];
  /** -1 where no column is clearly the class. */
  labelColumn: number;
  /** In its place, where the truths are numbers or sets of labels. */
  labelColumns?: number[];
  /** Whether a setting or the column's name says that it is the class. */
  isLabelNamed: boolean;
  /** Empty where a row has none. */
  labels: string[];
}

const LABEL_NAMES = ['label', 'target', 'y', 'class', 'outcome'];
const MAX_GUESSED_CLASSES = 100;

/** Exporters write `hours-per-week` as `hours_per_week`. */
export const foldName = (name: string): string => foldHeader(name).replace(/[^\p{L}\p{N}]/gu, '');

export function findName(names: string[], wanted: string): number {
  for (const fold of [String, foldHeader, foldName]) {
    const found = names.findIndex((name) => fold(name) === fold(wanted));
    if (found >= 0) return found;
  }
  return -1;
}

/** The column that a setting names. */
export function placeOf(names: string[], wanted: ColumnName, setting: string): number {
  const place = typeof wanted === 'number' ? wanted - 1 : findName(names, wanted);
  if (place >= 0 && place < names.length) return place;
  const fix = typeof wanted === 'number' ? `The table has ${names.length}.` : suggest(wanted, names.slice(0, 200));
  const problem = `names the column ${quote(String(wanted))}, which the data does not have.`;
  throw new MissingColumn({ names: [String(wanted)], setting }, (key) => `${key} ${problem} ${fix}`);
}

function namesFileOf(path: string): Promise<string | undefined> {
  return findFile(dirname(path), [`${basename(path).split('.')[0]}.names`]);
}

/** UCI's older sets list their columns in C4.5's form, `age: continuous.`, and leave out the class, which is last. */
async function publishedNames(path: string, width: number, options: ReadOptions): Promise<string[] | undefined> {
  const file = await namesFileOf(path);
  const text = file ? await readTextFile(file, LIMITS.classNamesBytes, charsetOf(options)) : '';
  const names = [...text.matchAll(/^([\w-][\w -]*):.*\.\s*$/gm)].map(([, name]) => name);
  return names.length === width - 1 ? [...names, 'class'] : undefined;
}

async function namesOf(path: string, loaded: LoadedTable, options: ReadOptions): Promise<string[]> {
  const given = options.columns ?? loaded.names ?? (await publishedNames(path, loaded.width, options));
  if (options.columns && options.columns.length !== loaded.width) {
    throw new UserError(
      `data.columns has ${options.columns.length} names, and ${path} has ${loaded.width} columns. Name each, the label too.`,
    );
  }
  const names = range(loaded.width).map((column) => given?.[column]?.normalize('NFC') || `column ${column + 1}`);
  if (new Set(names).size === names.length) return names;
  const twice = names.find((name, column) => names.indexOf(name) < column) ?? '';
  throw new UserError(`${path} has two columns named ${quote(twice)}. Rename one, or set data.header to false.`);
}

/** C4.5's files may end a row with a full stop, as Adult's test part does. */
function labelsIn({ rows, width }: LoadedTable, column: number): string[] {
  const cells = rows.map(({ cells }) => (cells.length === width ? cells[column] : ''));
  const hasStops = column === width - 1 && cells.every((cell) => !cell || cell.endsWith('.'));
  const cleaned = new Map([...new Set(cells)].map((cell) => [cell, cleanLabel(hasStops ? cell.slice(0, -1) : cell)]));
  return cells.map((cell) => (cell === '?' || /^nan$/i.test(cell) ? '' : (cleaned.get(cell) as string)));
}

function couldBeClasses(loaded: LoadedTable, column: number): boolean {
  const values = [...new Set(loaded.rows.map(({ cells }) => cells[column] ?? ''))].filter((cell) => !isMissing(cell));
  const isFew = values.length <= Math.min(MAX_GUESSED_CLASSES, Math.max(2, loaded.rows.length / 2));
  return isFew && !values.some((cell) => Math.abs(parseNumber(cell, loaded.markOf(column)) % 1) > 0);
}

function namedLabelColumn(names: string[], { labelColumn }: ReadOptions): number | undefined {
  if (labelColumn !== undefined) return placeOf(names, labelColumn, 'data.labelColumn');
  return LABEL_NAMES.map((name) => findName(names, name)).find((place) => place >= 0);
}

function guessedLabelColumn(loaded: LoadedTable, names: string[], { cluster }: ReadOptions): number {
  const columns = range(loaded.width).filter((column) => !cluster || column !== findName(names, cluster));
  const last = columns.at(-1) ?? 0;
  if (couldBeClasses(loaded, last)) return last;
  const candidates = columns.filter((column) => couldBeClasses(loaded, column));
  return candidates.length === 1 ? candidates[0] : -1;
}

export function unclearLabel({ path, names }: LabelledTable): UserError {
  return new UserError(
    `It is not clear which column of ${path} holds the class; it has ${quoteSome(names)}. ` +
      'Name it in data.labelColumn, or set data.labelled: false to test without labels.',
  );
}

export async function tableFingerprint(
  path: string,
  { header, columns, labelColumn, encoding, labelled, cluster }: ReadOptions,
): Promise<string> {
  const files = [path, (await namesFileOf(path)) ?? []].flat();
  return hashOf([await fingerprintFiles(files), header, columns, labelColumn, encoding, labelled, cluster]);
}

const recent = new LoadCache<LabelledTable>(3);

/** A run opens each file several times, so the last few are kept. */
export async function readLabelledTable(path: string, options: ReadOptions, hasLists = false): Promise<LabelledTable> {
  return recent.get(`${await tableFingerprint(path, options)} ${hasLists}`, async () => {
    const readCell = hasLists ? listCellOf : undefined;
    const loaded = await loadTable(path, { header: options.header, charset: charsetOf(options), readCell });
    const names = await namesOf(path, loaded, options);
    const named = namedLabelColumn(names, options);
    const labelColumn = named ?? guessedLabelColumn(loaded, names, options);
    const table = { ...loaded, path, names, labelColumn, isLabelNamed: named !== undefined };
    if (labelColumn < 0 || options.labelled === false) return { ...table, labels: loaded.rows.map(() => '') };
    const labels = labelsIn(loaded, labelColumn);
    const where = `The column ${quote(names[labelColumn])} of ${path}`;
    if (new Set(labels).size > LIMITS.tableClasses && holdsNumbers(labels)) {
      throw new OtherTask(
        'regression',
        `${where} holds too many different numbers to be classes. Set "task: regression".`,
      );
    }
    checkCount(where, new Set(labels).size, LIMITS.tableClasses, 'values', "Name the classes' in data.labelColumn.");
    return { ...table, labels };
  });
}
