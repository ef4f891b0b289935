import { range } from '../../../core/collections.js';
import { UserError } from '../../../core/errors.js';
import { foldHeader } from '../../../domains/files/columns.js';
import { readRecords, readSheet, type Sheet } from '../../../domains/files/sheet.js';
import { isJsonLines } from '../../../domains/files/table.js';
import { quote } from '../../../domains/files/wording.js';
import { type Fields, fieldsOf, jsonLines } from './json.js';
import { addSample, checkedName, type Reading, type ReadOptions } from './options.js';
import { cellAt, Roles } from './roles.js';
import { tagsIn, valueReader } from './values.js';
import { readVotes } from './votes.js';

/** A table of more columns than this is a matrix, whatever some of its samples are called. */
const MAX_LONG_COLUMNS = 100;

/** Without a column of ids, a sample is known by its text. */
function sampleColumn(roles: Roles): number | undefined {
  const id = roles.names.findIndex((name) => foldHeader(name) === 'id');
  return roles.find('sample') ?? (id >= 0 ? id : roles.find('text'));
}

function layoutOf(roles: Roles, { layout, model }: ReadOptions): NonNullable<ReadOptions['layout']> {
  if (layout) return layout;
  if (roles.names.length > MAX_LONG_COLUMNS) return 'wide';
  if (roles.areVotes) return 'votes';
  const namesSamples =
    roles.has('sample') || roles.has('text') || roles.names.some((name) => foldHeader(name) === 'id');
  return namesSamples && (model !== undefined || roles.has('model') || roles.has('value')) ? 'long' : 'wide';
}

function readLong(reading: Reading, { rows, markOf }: Sheet, roles: Roles): void {
  const { path, options, builder } = reading;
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
  for (const { line, cells } of rows) {
    const where = (): string => `${path}, line ${line}`;
    const result = resultOf(cellAt(cells, value), markOf(value), where);
    if (result === null) continue;
    const name = options.model ?? cellAt(cells, model);
    if (!models.has(name)) models.set(name, builder.model(checkedName(name, 'model', where())));
    if (!cellAt(cells, sample)) throw new UserError(`${where()}: the sample is empty. Fill it in.`);
    const place = addSample(reading, {
      name: cells[sample],
      source: cellAt(cells, source),
      text: cellAt(cells, text),
      tags: tagsIn(cellAt(cells, tags)),
    });
    builder.result(models.get(name) as number, place, result);
  }
}

function readWide(reading: Reading, { rows, markOf }: Sheet, roles: Roles): void {
  const { path, options, builder } = reading;
  const { names } = roles;
  const model = roles.find('model') ?? 0;
  // pandas and R write the numbers of the rows under an empty header.
  const columns = range(names.length).filter((i) => i !== model && names[i] && !/^Unnamed: \d+$/.test(names[i]));
  const seen = new Set<string>();
  const twice = columns.find((i) => seen.size === seen.add(names[i]).size);
  if (twice !== undefined)
    throw new UserError(`${path} has two columns named ${quote(names[twice])}. Rename or remove one of them.`);
  const unnamed = range(names.length).filter((i) => i > model && !names[i]);
  const samples = columns.map((i) => addSample(reading, { name: names[i] }));
  const resultOf = valueReader(options.levels);
  const lineOf = new Map<string, number>();
  for (const { line, cells } of rows) {
    const name = checkedName(cellAt(cells, model), 'model', `${path}, line ${line}`);
    if (lineOf.has(name)) {
      throw new UserError(
        `${path}, lines ${lineOf.get(name)} and ${line}: two rows for the model ${quote(name)}. Remove or rename one. ` +
          'If each row is one result, name the columns with --column model=NAME and --column sample=NAME.',
      );
    }
    lineOf.set(name, line);
    const stray = unnamed.find((i) => cells[i]);
    if (stray !== undefined)
      throw new UserError(`${path}, line ${line}: column ${stray + 1} has a value and no name. Name it.`);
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
async function* flattened(
  records: AsyncIterable<{ line: number; fields: Fields }> | { line: number; fields: Fields }[],
): AsyncGenerator<[number, object]> {
  for await (const { line, fields } of records) {
    for (const [name, value] of Object.entries(fields)) {
      if (typeof value !== 'object' || value === null) continue;
      fields[name] =
        Array.isArray(value) && value.every((item) => typeof item === 'string')
          ? value.join(';')
          : JSON.stringify(value);
    }
    yield [line, fields];
  }
}

function sheetOf(path: string, list?: unknown[]): Promise<Sheet> {
  if (list) return readRecords(path, flattened(list.map((record, i) => ({ line: i + 1, fields: fieldsOf(record) }))));
  return isJsonLines(path) ? readRecords(path, flattened(jsonLines(path))) : readSheet(path, true);
}

/** A table with a row for each model, each result or each vote. `list` is the content of a JSON file. */
export async function readResultsTable(reading: Reading, list?: unknown[]): Promise<void> {
  const { path, options } = reading;
  const sheet = await sheetOf(path, list);
  if (sheet.rows.length === 0) return;
  const roles = new Roles(path, sheet.names ?? [], options);
  const layout = layoutOf(roles, options);
  // A matrix that lacks a cell has shifted or lost results, where a long row may well end before its tags.
  const uneven = sheet.rows.find(
    ({ cells }) => cells.length > sheet.width || (layout === 'wide' && cells.length < sheet.width),
  );
  if (uneven) {
    throw new UserError(
      `${path}, line ${uneven.line}: ${uneven.cells.length} cells under a header of ${sheet.width}. ` +
        'Quote values that contain the delimiter, and leave a missing result as an empty cell. If the file is truncated, copy it again.',
    );
  }
  ({ wide: readWide, long: readLong, votes: readVotes })[layout](reading, sheet, roles);
}
