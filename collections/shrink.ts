import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { LIMITS } from '../core/config/limits.js';
import { hasPassed } from '../core/samples/target.js';
import { sum, uniqueBy } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { count } from '../core/util/format.js';
import { sha256 } from '../core/util/hash.js';
import { COLLECTION_FILE, fileInside } from '../files/inside.js';
import { type Fields, parseObject } from '../files/json.js';
import { csvText } from '../files/tables/csv.js';
import { readLines, readTextFile } from '../files/text.js';
import { walkFiles } from '../files/walk.js';
import { intoNewFolder } from '../system/output-files.js';
import { CROISSANT_FILE } from './format/croissant.js';
import { type Collection, readCollection } from './format/manifest.js';
import { METADATA_COLUMNS, METADATA_FILE, type MetadataRow, readMetadataRows } from './format/sample-files.js';
import { CHANGED_FILE, ORIGINALS_FILE } from './format/sample-records.js';
import { RESTORE } from './format/samples.js';
import { openSampleCollection } from './replay/open.js';
import { replayOn } from './replay/replay.js';
import { pickSuite, ratesOn, type SuiteScores, suiteError } from './suite.js';

export interface ShrinkOptions {
  /** A folder that `aeb export` wrote. */
  collection: string;
  /** How many originals to keep, each with all its changes. */
  size: number;
  /** A new or empty folder. */
  out: string;
  /** ONNX models whose rates the suite should keep too, besides those of the collection's own. */
  models?: string[];
  seed?: number;
}

export interface Shrunk {
  folder: string;
  originals: { before: number; after: number };
  changed: { before: number; after: number };
  /** The models that the suite was picked by. */
  models: string[];
  /** Of a model's flip rates, on a suite that was picked without it and on random ones. Null with a single model. */
  heldOut: { rmse: number; randomRmse: number } | null;
}

/** A table of samples, and how some of its rows are written again. */
interface Table {
  name: string;
  rows: Fields[];
  textOf(rows: Fields[]): string;
}

const TABLES = [METADATA_FILE, CHANGED_FILE, ORIGINALS_FILE];
const SAMPLE_FILE = /^(?:originals|(?:changed|references)\/[^/]+)\/(\d+)\.\w+$/;

const numberIn = (fields: Fields, column: string): number =>
  typeof fields[column] === 'number' ? fields[column] : Number.NaN;

async function readSampleTable(folder: string, name: string, collection: Collection): Promise<Table> {
  if (name === METADATA_FILE) {
    const rows: MetadataRow[] = [];
    const figures = ['label', 'fidelity', 'clean_prediction', 'prediction'];
    for await (const row of readMetadataRows(folder, collection, figures)) rows.push(row);
    const cellsOf = (row: Fields): (string | number)[] =>
      METADATA_COLUMNS.map((column) => (row as MetadataRow)[column]);
    return { name, rows, textOf: (kept) => csvText([METADATA_COLUMNS, ...kept.map(cellsOf)]) };
  }
  const path = await fileInside(folder, name);
  const rows: Fields[] = [];
  for await (const text of readLines(path)) if (text.trim()) rows.push(parseObject(path, text));
  return { name, rows, textOf: (kept) => kept.map((row) => `${JSON.stringify(row)}\n`).join('') };
}

/** The collection's own model, from the predictions that were exported, and which originals each challenge changes. */
function exportedScores(
  { originals, challenges }: Collection,
  { name, rows }: Table,
): SuiteScores & { changed: number[][] } {
  const placeOf = new Map(originals.map(({ sourceIndex }, place) => [sourceIndex, place]));
  const right = originals.map(({ label, prediction }) => Number(hasPassed(prediction, label)));
  const marks = challenges.map(({ id, changed: expected }) => {
    const [flipped, changed] = [originals.map(() => 0), originals.map(() => 0)];
    const own = rows.filter(({ challenge }) => challenge === id);
    for (const fields of own) {
      const [place, prediction] = [placeOf.get(numberIn(fields, 'source_index')), numberIn(fields, 'prediction')];
      if (place === undefined || Number.isNaN(prediction))
        throw new UserError(`${name} has a damaged row of challenge ${id}. ${RESTORE}`);
      changed[place] = 1;
      flipped[place] = right[place] * Number(!hasPassed(prediction, originals[place].label));
    }
    if (own.length !== expected)
      throw new UserError(
        `${name} lists ${count(own.length)} samples of challenge ${id}, not ${count(expected)}. ${RESTORE}`,
      );
    return { flipped, changed };
  });
  return { right, flipped: marks.map(({ flipped }) => flipped), changed: marks.map(({ changed }) => changed) };
}

async function writeSuite(
  from: string,
  to: string,
  files: string[],
  tables: Table[],
  suite: Collection,
): Promise<void> {
  const kept = new Set(suite.originals.map(({ sourceIndex }) => sourceIndex));
  for (const name of files) {
    const [, sourceIndex] = SAMPLE_FILE.exec(name) ?? [];
    if (sourceIndex !== undefined && !kept.has(Number(sourceIndex))) continue;
    if ([...TABLES, COLLECTION_FILE, CROISSANT_FILE].includes(name)) continue;
    await mkdir(dirname(join(to, name)), { recursive: true });
    await copyFile(await fileInside(from, name), join(to, name));
  }
  let croissant = files.includes(CROISSANT_FILE)
    ? await readTextFile(await fileInside(from, CROISSANT_FILE), LIMITS.jsonBytes)
    : null;
  for (const { name, rows, textOf } of tables) {
    const text = textOf(rows.filter((fields) => kept.has(numberIn(fields, 'source_index'))));
    await writeFile(join(to, name), text);
    croissant &&= croissant.replace(sha256(await readFile(await fileInside(from, name))), sha256(text));
  }
  if (croissant) await writeFile(join(to, CROISSANT_FILE), croissant);
  await writeFile(join(to, COLLECTION_FILE), JSON.stringify(suite, null, 1));
}

/** Writes a smaller collection with nearly the same flip rates, as a quick regression suite for `replay`. */
export async function shrinkCollection({
  collection: from,
  size,
  out,
  models = [],
  seed = 0,
}: ShrinkOptions): Promise<Shrunk> {
  const collection = await readCollection(from);
  const { originals, challenges } = collection;
  if (!(Number.isInteger(size) && size >= 1 && size < originals.length)) {
    throw new UserError(
      `The collection has ${count(originals.length)} originals. Pass a --size from 1 to ${count(originals.length - 1)}.`,
    );
  }
  const files: string[] = [];
  for await (const name of walkFiles(from)) {
    // Checked as they come, so that a link to another folder is not walked to its end.
    await fileInside(from, name);
    files.push(name);
  }
  const tables = await Promise.all(
    TABLES.filter((name) => files.includes(name)).map((name) => readSampleTable(from, name, collection)),
  );
  if (tables.length === 0) throw new UserError(`The collection ${from} lacks its table of changed samples. ${RESTORE}`);
  const own = exportedScores(collection, tables[0]);

  const folder = resolve(out);
  return intoNewFolder(folder, async (partial) => {
    const bits = (text: string): number[] => Array.from(text, Number);
    const known: { model: { name: string; sha256: string }; scores: SuiteScores }[] = [
      { model: collection.model, scores: own },
    ];
    for (const path of models) {
      const scoring = { collection: from, model: path };
      const { model, right, challenges: scored } = await replayOn(await openSampleCollection(scoring), scoring);
      known.push({ model, scores: { right: bits(right), flipped: scored.map(({ flipped }) => bits(flipped)) } });
    }
    const distinct = uniqueBy(known, ({ model }) => model.sha256);
    const scores = distinct.map((each) => each.scores);
    const labels = originals.map(({ label }) => label);
    const places = pickSuite(scores, labels, size, seed);
    const [, ...flipRates] = ratesOn(own, places);
    const changed = own.changed.map((marks) => places.filter((place) => marks[place]).length);
    await writeSuite(from, partial, files, tables, {
      ...collection,
      originals: places.map((place) => originals[place]),
      challenges: challenges.map((challenge, i) => ({
        ...challenge,
        flipRate: flipRates[i],
        changed: changed[i],
        // Which samples a recipe selected is not recorded.
        validShare: challenge.recipe.select ? challenge.validShare : changed[i] / size,
      })),
    });
    return {
      folder,
      originals: { before: originals.length, after: size },
      changed: { before: tables[0].rows.length, after: sum(changed) },
      models: distinct.map(({ model }) => model.name),
      heldOut: suiteError(scores, labels, size, seed),
    };
  });
}
