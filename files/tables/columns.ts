import { UserError } from '../../core/util/errors.js';
import { quote, quoteSome } from '../wording.js';

/** A column that a reader needs. */
export interface Column {
  /** The names it may have, the preferred one first. */
  names: readonly string[];
  /** The config key that names another column. */
  setting: string;
  /** A list in a JSON or Parquet row is then read as its JSON. */
  mayHoldLists?: boolean;
}

export const groupColumn = (name: string): Column => ({ names: [name], setting: 'data.groups' });

/** The data lacks a column that a config key names. */
export class MissingColumn extends UserError {
  constructor(
    readonly column: Column,
    /** The message, for the key that is to blame. */
    readonly explain: (setting: string) => string,
  ) {
    super(explain(column.setting));
  }
}

/** `File Name`, `file-name` and `filename` are one header. */
export function foldHeader(name: string): string {
  return name
    .normalize('NFC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '');
}

export function findColumn(headers: readonly string[], column: Column): number | undefined {
  const folded = headers.map(foldHeader);
  return column.names.map((name) => folded.indexOf(foldHeader(name))).find((index) => index >= 0);
}

export const hasColumn = (headers: readonly string[], column: Column): boolean =>
  findColumn(headers, column) !== undefined;

/** The start of a message. */
export function lacksColumn(where: string, { names }: Column): string {
  return `${where} has no column named ${names.slice(0, 3).map(quote).join(' or ')}`;
}

/** The column's position among the headers. `where` opens the message if it is missing or there twice. */
export function requireColumn(where: string, headers: readonly string[], column: Column): number {
  const index = findColumn(headers, column);
  if (index === undefined) {
    const problem = `${lacksColumn(where, column)}; it has ${quoteSome(headers) || 'none'}.`;
    throw new MissingColumn(column, (setting) => `${problem} Rename the column, or name it in ${setting}.`);
  }
  if (headers.filter((header) => foldHeader(header) === foldHeader(headers[index])).length > 1) {
    throw new UserError(`${where} has two columns named ${quote(headers[index])}. Rename or remove one of them.`);
  }
  return index;
}
