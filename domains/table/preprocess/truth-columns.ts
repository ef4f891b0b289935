// Which columns hold the truths of a regression or of several labels. The model's inputs and outputs tell.
import type { DataConfig, RunConfig } from '../../../core/config/schema.js';
import { classCount } from '../../../core/samples/scores.js';
import { range, uniqueBy } from '../../../core/util/arrays.js';
import { OtherTask, UserError } from '../../../core/util/errors.js';
import { holdsFlags, holdsNumbers, MANY_NUMBERS, TRUTH_COLUMNS, type TruthKind } from '../../../files/tables/truths.js';
import { quote, quoteSome } from '../../../files/wording.js';
import type { ModelToFeed } from '../../domain.js';
import { modelOptions, readOptions } from '../options.js';
import { findName, foldName, type LabelledTable, placeOf } from '../read/labelled-table.js';
import { cellsIn } from '../read/truth-table.js';
import { usedColumns } from './encoding.js';
import { checkWidth, type Match, matchBeside, orRefusal, takesAll } from './matching.js';

const KEY_NAME = /^(id|index|rowid|unnamed0|column1)$/;

/** How many values the model gives a sample, where its outputs say. */
function outputWidth({ signature }: ModelToFeed): number | undefined {
  const tables = signature.outputs.filter(({ shape }) => shape.length === 2 && shape[1] !== null);
  const isVector = signature.outputs.length === 1 && signature.outputs[0].shape.length === 1;
  return tables[0]?.shape[1] ?? (isVector ? 1 : undefined);
}

function givenColumns({ names }: LabelledTable, data: DataConfig): number[] | undefined {
  const { labelColumn, labelColumns } = readOptions(data);
  if (labelColumn !== undefined && labelColumns) {
    throw new UserError('Both data.labelColumn and data.labelColumns are set. Leave one out.');
  }
  if (labelColumn !== undefined) return [placeOf(names, labelColumn, 'data.labelColumn')];
  const places = labelColumns?.map((column) => placeOf(names, column, 'data.labelColumns'));
  if (!places || new Set(places).size === places.length) return places;
  throw new UserError('data.labelColumns names a column twice. Name each once.');
}

/** The columns that no setting gives another use, and that the model does not take by name. */
function openColumns({ names }: LabelledTable, data: DataConfig, taken: number[]): number[] {
  const { ignore, immutable, categorical } = readOptions(data);
  const spoken = [...ignore, ...immutable, ...categorical, ...data.groups, ...(data.cluster ? [data.cluster] : [])];
  const used = [...taken, ...spoken.map((name) => (typeof name === 'number' ? name - 1 : findName(names, name)))];
  return range(names.length).filter(
    (column) => !used.includes(column) && !KEY_NAME.test(foldName(names[column])) && !/[_ ]id$/i.test(names[column]),
  );
}

/** The sets of `open` columns that may be the truths, the likeliest first. `isExact` says that the model takes none of them. */
function candidatesIn(
  table: LabelledTable,
  kind: TruthKind,
  model: ModelToFeed,
  open: number[],
  isExact: boolean,
): number[][] {
  const placesOf = (names: string[]): number[] =>
    names.map((name) => findName(table.names, name)).filter((column) => open.includes(column));
  const named = placesOf(TRUTH_COLUMNS[kind]).slice(0, 1);
  if (kind === 'regression') {
    const numeric = open.filter((column) => holdsNumbers(cellsIn(table, column)));
    if (numeric.includes(named[0])) return [named];
    return isExact && numeric.length > 1 ? [] : numeric.slice(-1).map((column) => [column]);
  }
  const { classNames = [] } = model;
  const flags = open.filter((column) => holdsFlags(cellsIn(table, column)));
  const byName = placesOf(classNames).filter((column) => flags.includes(column));
  if (byName.length > 1) return [byName];
  if (named.length > 0 && !flags.includes(named[0])) return [named];
  const width = outputWidth(model) ?? flags.length;
  const texts = open.filter((column) => !flags.includes(column) && !holdsNumbers(cellsIn(table, column)));
  const sets =
    flags.length < width || (isExact && flags.length > width) ? [] : [flags.slice(-width), flags.slice(0, width)];
  const lists = isExact && texts.length > 1 ? [] : [texts.slice(-1)];
  return uniqueBy([...sets, ...lists], String).filter(({ length }) => length > 0);
}

function unclearTruths({ path, names }: LabelledTable, kind: TruthKind, open: number[]): UserError {
  const [what, fix] =
    kind === 'regression'
      ? ['the number to predict', 'Name it in data.labelColumn']
      : ['the labels', 'Name a column for each in data.labelColumns, or one with lists in data.labelColumn'];
  return new UserError(
    `It is not clear which of ${quoteSome(open.map((column) => names[column]))} in ${path} holds ${what}. ` +
      `${fix}, or set data.labelled: false to test without labels.`,
  );
}

/** Fits the model to the columns beside the truths. A table has none where nothing that could be them is left over. */
export function matchTruths(model: ModelToFeed, tables: LabelledTable[], data: DataConfig, kind: TruthKind): Match {
  const [first] = tables;
  checkWidth(first);
  const beside = (labels: number[]): Match | UserError =>
    orRefusal(() => matchBeside(labels, model, tables, data, true));
  const given = givenColumns(first, data);
  if (given) return matchBeside(given, model, tables, data, true);

  const bare = beside([]);
  const isExact =
    !(bare instanceof UserError) &&
    (modelOptions.parse(model.config).features !== undefined ||
      (!model.answer && bare.layouts[0].layout === 'by name'));
  if (isExact && data.labelled === false) return bare;
  // One that takes any columns does not show whether a column is left over.
  if (model.answer && data.labelled === false && !(bare instanceof UserError)) {
    if (!TRUTH_COLUMNS[kind].some((name) => findName(first.names, name) >= 0)) return bare;
  }
  const open = openColumns(first, data, isExact ? usedColumns(bare.layouts[0]) : []);
  const matches = candidatesIn(first, kind, model, open, isExact).map(beside);
  const match = matches.find((each) => !(each instanceof UserError)) as Match | undefined;
  if (match) return match;
  if (bare instanceof UserError) throw matches[0] ?? bare;
  const mayBeTruths = (column: number): boolean => kind === 'multi-label' || holdsNumbers(cellsIn(first, column));
  const isNamed = TRUTH_COLUMNS[kind].some((name) => open.includes(findName(first.names, name)));
  const hasNone = isExact ? !open.some(mayBeTruths) : !model.answer && takesAll(bare) && !isNamed;
  if (data.labelled === false || (hasNone && !data.labelled)) return bare;
  throw matches[0] ?? unclearTruths(first, kind, open);
}

/**
 * Throws `OtherTask` where a table and a model that do not fit as a classifier's do fit as a regressor's or as those of
 * several labels. `asClassifier` is how they fit, or why they do not.
 */
export function checkOtherTask(
  model: ModelToFeed,
  tables: LabelledTable[],
  { task, data }: RunConfig,
  asClassifier: Match | UserError,
): void {
  const [first] = tables;
  const { answer, classNames = [] } = model;
  const namesColumns = answer && classNames.length > 1 && classNames.every((name) => findName(first.names, name) >= 0);
  const width = namesColumns ? classNames.length : outputWidth(model);
  if (task !== undefined || width === undefined || model.config.scores || data.labelled === false) return;
  const classes = first.labelColumn < 0 ? 0 : cellsIn(first, first.labelColumn).size;
  const isRefused = asClassifier instanceof UserError;
  if ((classes === classCount(width) && !namesColumns) || (!isRefused && first.isLabelNamed)) return;
  const kind = width === 1 ? 'regression' : 'multi-label';
  const match = orRefusal(() => matchTruths(model, tables, data, kind));
  if (match instanceof UserError || match.labelColumns.length !== width) return;
  const places = match.labelColumns.map((name) => findName(first.names, name));
  const hasSeveral = first.rows.some(({ cells }) => places.filter((place) => /^[1ty]/i.test(cells[place])).length > 1);
  if (kind === 'regression' ? cellsIn(first, places[0]).size <= MANY_NUMBERS : !hasSeveral) return;
  const evidence =
    kind === 'regression'
      ? `one number, and ${quote(match.labelColumns[0])} holds many different ones`
      : `${width} scores, and a row may have several of ${quoteSome(match.labelColumns)}`;
  throw new OtherTask(kind, `${model.name} gives ${evidence}. Set "task: ${kind}".`);
}
