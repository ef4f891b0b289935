import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { cellOf, isObject } from '../../files/json.js';
import type { TableRow } from '../../files/tables/cells.js';
import { foldHeader } from '../../files/tables/columns.js';
import { type CellReader, type LoadedTable, loadTable, readRecords } from '../../files/tables/load.js';
import { looksNumeric } from '../../files/tables/numbers.js';
import { quote } from '../../files/wording.js';
import { addSample, charsetFor, modelNamed, type ReadContext, type ReadOptions } from './context.js';
import { cellAt, Roles } from './roles.js';
import { tagsIn, valueReader } from './values.js';
import { readVotes } from './votes.js';

/** A table of more columns than this is a matrix, whatever some of its samples are called. */
const MAX_LONG_COLUMNS = 100;
const DISTINCTIONS = ['metric', 'scorer', 'filter', 'revision', 'checkpoint'];

/** Without a column of ids, a sample is known by its text. */
function sampleColumn(roles: Roles): number | undefined {
  const id = roles.names.findIndex((name) => foldHeader(name) === 'id');
  return roles.find('sample') ?? (id >= 0 ? id : roles.find('text'));
}

function layoutOf(
  table: LoadedTable,
  roles: Roles,
  { layout, model }: ReadOptions,
): NonNullable<ReadOptions['layout']> | 'tall' {
  if (layout) return layout;
  const first = roles.names.findIndex((name) => !isUnnamed(name));
  const matrix =
    !roles.has('model') && roles.has('sample') && [first, modelColumn(table)].includes(roles.need('sample'))
      ? 'tall'
      : 'wide';
  if (roles.names.length > MAX_LONG_COLUMNS) return matrix;
  if (roles.areVotes) return 'votes';
  const namesSamples =
    roles.has('sample') || roles.has('text') || roles.names.some((name) => foldHeader(name) === 'id');
  return namesSamples && (model !== undefined || roles.has('model') || roles.has('value')) ? 'long' : matrix;
}

function twoColumns(path: string, name: string): UserError {
  return new UserError(`${path} has two columns named ${quote(name)}. Rename or remove one of them.`);
}

/** The sample that a row is about, by the places of its name, text, tags and source. */
function sampleIn(context: ReadContext, line: number, cells: string[], places: (number | undefined)[]): number {
  const [name, text, tags, source] = places.map((place) => cellAt(cells, place));
  if (!name) throw new UserError(`${context.path}, line ${line}: the sample is empty. Fill it in.`);
  return addSample(context, { name, source, text, tags: tagsIn(tags) });
}

/** Repeats count as their mean, which would be wrong for rows that a column says are of different things. */
function repeatChecker(
  { path, options }: ReadContext,
  roles: Roles,
  used: (number | undefined)[],
): (row: TableRow, cell: string) => void {
  const columns = range(roles.names.length).filter(
    (i) =>
      !used.includes(i) &&
      (DISTINCTIONS.includes(foldHeader(roles.names[i])) || (options.model !== undefined && i === roles.find('model'))),
  );
  const first = new Map<string, TableRow>();
  return (row, cell) => {
    if (columns.length === 0) return;
    const earlier = first.get(cell) ?? row;
    first.set(cell, earlier);
    const other = columns.find((i) => cellAt(row.cells, i) !== cellAt(earlier.cells, i));
    if (other === undefined) return;
    throw new UserError(
      `${path}, lines ${earlier.line} and ${row.line}: two results of one model on one sample differ in ${quote(roles.names[other])}. ` +
        "Keep the rows of one, or make it part of the model's name.",
    );
  };
}

function readLong(context: ReadContext, { rows, markOf }: LoadedTable, roles: Roles): void {
  const { path, options, builder } = context;
  if (options.model === undefined && !roles.has('model')) {
    throw new UserError(
      `${path} has no column "model". Name the model with --model, or its column with --column model=NAME.`,
    );
  }
  const model = options.model === undefined ? roles.need('model') : undefined;
  const sample = sampleColumn(roles) ?? roles.need('sample');
  const [text, tags, source] = [roles.find('text'), roles.find('tags'), roles.find('source')];
  const spare = range(roles.names.length).filter(
    (i) => roles.names[i] && ![model, sample, text, tags, source].includes(i),
  );
  const value = roles.find('value') ?? (spare.length === 1 ? spare[0] : roles.need('value'));
  const resultOf = valueReader(options.levels);
  const models = new Map<string, number>();
  const checkRepeat = repeatChecker(context, roles, [model, sample, text, tags, source, value]);
  for (const { line, cells } of rows) {
    const where = (): string => `${path}, line ${line}`;
    const result = resultOf(cellAt(cells, value), markOf(value), where);
    if (result === null) continue;
    const name = options.model ?? cellAt(cells, model);
    if (!models.has(name)) models.set(name, builder.model(modelNamed(context, name, where())));
    const place = sampleIn(context, line, cells, [sample, text, tags, source]);
    checkRepeat({ line, cells }, `${models.get(name)} ${place}`);
    builder.result(models.get(name) as number, place, result);
  }
}

/** pandas and R write the numbers of the rows under an empty header. */
const isUnnamed = (name: string): boolean => /^(Unnamed: \d+)?$/.test(name);

/** Only a column before the `first` that counts can be the rows' numbers. */
function checkNamed(path: string, { names, rows }: LoadedTable, first: number): void {
  for (const [column, name] of (names ?? []).entries()) {
    const stray = column > first && isUnnamed(name) && rows.find(({ cells }) => cells[column]);
    if (stray)
      throw new UserError(`${path}, line ${stray.line}: column ${column + 1} has a value and no name. Name it.`);
  }
}

/** The first column, unless that holds numbers and another holds a different word in each row. */
function modelColumn({ rows, width }: LoadedTable): number {
  const holdsNames = (column: number): boolean =>
    rows.every(({ cells }) => cells[column] && !looksNumeric(cells[column])) &&
    new Set(rows.map(({ cells }) => cells[column])).size === rows.length;
  return looksNumeric(rows[0].cells[0]) ? (range(width).find(holdsNames) ?? 0) : 0;
}

/** A matrix with a row for each sample and a column for each model. */
function readTall(context: ReadContext, table: LoadedTable, roles: Roles): void {
  const { rows, markOf } = table;
  const { path, options, builder } = context;
  const { names } = roles;
  const [sample, text, tags, source] = (['sample', 'text', 'tags', 'source'] as const).map((role) => roles.find(role));
  const columns = range(names.length).filter((i) => ![sample, text, tags, source].includes(i) && !isUnnamed(names[i]));
  checkNamed(
    path,
    table,
    names.findIndex((name) => !isUnnamed(name)),
  );
  const models = columns.map((i) => builder.model(modelNamed(context, names[i], path)));
  const twice = columns.find((_, k) => models.indexOf(models[k]) < k);
  if (twice !== undefined) throw twoColumns(path, names[twice]);
  const resultOf = valueReader(options.levels);
  for (const { line, cells } of rows) {
    const place = sampleIn(context, line, cells, [sample, text, tags, source]);
    for (const [k, column] of columns.entries()) {
      const where = (): string => `${path}, line ${line}, column ${quote(names[column])}`;
      const result = resultOf(cells[column], markOf(column), where);
      if (result !== null) builder.result(models[k], place, result);
    }
  }
}

function readWide(context: ReadContext, table: LoadedTable, roles: Roles): void {
  const { rows, markOf } = table;
  const { path, options, builder } = context;
  const { names } = roles;
  const model = roles.find('model') ?? modelColumn(table);
  const columns = range(names.length).filter((i) => i !== model && !isUnnamed(names[i]));
  const seen = new Set<string>();
  const twice = columns.find((i) => seen.size === seen.add(names[i]).size);
  if (twice !== undefined) throw twoColumns(path, names[twice]);
  checkNamed(path, table, model);
  const samples = columns.map((i) => addSample(context, { name: names[i] }));
  const resultOf = valueReader(options.levels);
  const lineOf = new Map<string, number>();
  for (const { line, cells } of rows) {
    const name = modelNamed(context, cellAt(cells, model), `${path}, line ${line}`);
    if (lineOf.has(name)) {
      throw new UserError(
        `${path}, lines ${lineOf.get(name)} and ${line}: two rows for the model ${quote(name)}. Remove or rename one. ` +
          'If each row is one result, name the columns with --column model=NAME and --column sample=NAME.',
      );
    }
    lineOf.set(name, line);
    const place = builder.model(name);
    let k = 0;
    const where = (): string => `${path}, line ${line}, column ${quote(names[columns[k]])}`;
    for (; k < columns.length; k++) {
      const result = resultOf(cells[columns[k]] ?? '', markOf(columns[k]), where);
      if (result !== null) builder.result(place, samples[k], result);
    }
  }
}

/** A list of words is one cell of tags, and anything deeper, such as a conversation, is no result. */
const flatCell: CellReader = (value, where, column) => {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return cellOf(value, where, column);
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value.join(';');
  return JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? String(item) : item));
};

function tableOf({ path, options }: ReadContext, list?: unknown[]): Promise<LoadedTable> {
  if (!list) return loadTable(path, { header: true, readCell: flatCell, charset: charsetFor(options) });
  const records = list.map((fields, i) => {
    if (isObject(fields)) return { line: i + 1, fields };
    throw new UserError(`${path}: entry ${i + 1} of the list is no object. Write each row as { "model": ... }.`);
  });
  return readRecords(path, records, flatCell);
}

/** A table with a row for each model, each result or each vote. `list` is the content of a JSON file. */
export async function readResultsTable(context: ReadContext, list?: unknown[]): Promise<void> {
  const { path, options } = context;
  const table = await tableOf(context, list);
  if (table.rows.length === 0) return;
  const roles = new Roles(path, table.names ?? [], options);
  const layout = layoutOf(table, roles, options);
  // A matrix that lacks a cell has shifted or lost results, where a long row may well end before its tags.
  const uneven = table.rows.find(
    ({ cells }) => cells.length > table.width || (['wide', 'tall'].includes(layout) && cells.length < table.width),
  );
  if (uneven) {
    throw new UserError(
      `${path}, line ${uneven.line}: ${uneven.cells.length} cells under a header of ${table.width}. ` +
        'Quote values that contain the delimiter, and leave a missing result as an empty cell. If the file is truncated, copy it again.',
    );
  }
  ({ wide: readWide, tall: readTall, long: readLong, votes: readVotes })[layout](context, table, roles);
}
