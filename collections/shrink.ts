import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { LIMITS } from '../core/config/limits.js';
import { hasPassed } from '../core/samples/target.js';
import { sum, uniqueBy } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { count } from '../core/util/format.js';
import { sha256 } from '../core/util/hash.js';
import { COLLECTION_FILE, fileInside } from '../files/inside.js';
import { type Fields, parseObject, readJson } from '../files/json.js';
import { csvText } from '../files/tables/csv.js';
import { readLines, readTextFile } from '../files/text.js';
import { walkFiles } from '../files/walk.js';
import { intoNewFolder } from '../system/output-files.js';
import { taskOf } from '../tasks/index.js';
import { COCO_FOLDER, withPictures } from './fields/coco.js';
import { CROISSANT_FILE } from './format/croissant.js';
import { type Collection, readCollection } from './format/manifest.js';
import { METADATA_FILE, type MetadataRow, readMetadataRows } from './format/sample-files.js';
import { CHANGED_FILE, ORIGINALS_FILE } from './format/sample-records.js';
import { changeColumnsOf, RESTORE } from './format/samples.js';
import { TRUTHS_FILE } from './format/truths.js';
import { cleanCounts, flipCounts } from './replay/counts.js';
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

const TABLES = [METADATA_FILE, CHANGED_FILE, ORIGINALS_FILE, TRUTHS_FILE];
const SAMPLE_FILE = /^(?:originals|(?:changed|references|masks)\/[^/]+)\/(\d+)\.\w+$/;

const numberIn = (fields: Fields, column: string): number =>
  typeof fields[column] === 'number' ? fields[column] : Number.NaN;

async function readSampleTable(folder: string, name: string, collection: Collection): Promise<Table> {
  if (name === METADATA_FILE) {
    const rows: MetadataRow[] = [];
    const columns = ['file_name', ...changeColumnsOf(collection)];
    const answers = ['label', 'clean_prediction', 'prediction'];
    const [figures, texts] = taskOf(collection).classes ? [answers, []] : [['flips', 'can_flip'], answers];
    for await (const row of readMetadataRows(folder, collection, ['fidelity', ...figures], texts)) rows.push(row);
    const cellsOf = (row: Fields): (string | number)[] => columns.map((column) => (row as MetadataRow)[column]);
    return { name, rows, textOf: (kept) => csvText([columns, ...kept.map(cellsOf)]) };
  }
  const path = await fileInside(folder, name);
  const rows: Fields[] = [];
  for await (const text of readLines(path)) if (text.trim()) rows.push(parseObject(path, text));
  return { name, rows, textOf: (kept) => kept.map((row) => `${JSON.stringify(row)}\n`).join('') };
}

/** The collection's own model, from the predictions that were exported, and which originals each challenge changes. */
function exportedScores(collection: Collection, { name, rows }: Table): SuiteScores & { changed: number[][] } {
  const { originals, challenges } = collection;
  const { classes, parts } = taskOf(collection);
  const placeOf = new Map(originals.map(({ sourceIndex }, place) => [sourceIndex, place]));
  const right = originals.map(({ label, prediction, passed = 0 }) =>
    classes ? Number(hasPassed(prediction, label)) : passed,
  );
  const marks = challenges.map(({ id, changed: expected }) => {
    const [flipped, changed, canFlip] = [originals.map(() => 0), originals.map(() => 0), [...right]];
    const own = rows.filter(({ challenge }) => challenge === id);
    for (const fields of own) {
      const place = placeOf.get(numberIn(fields, 'source_index'));
      const figures = (classes ? ['prediction'] : ['flips', 'can_flip']).map((column) => numberIn(fields, column));
      if (place === undefined || figures.some(Number.isNaN))
        throw new UserError(`${name} has a damaged row of challenge ${id}. ${RESTORE}`);
      changed[place] = 1;
      if (classes) flipped[place] = right[place] * Number(!hasPassed(figures[0], originals[place].label));
      else [flipped[place], canFlip[place]] = figures;
    }
    if (own.length !== expected)
      throw new UserError(
        `${name} lists ${count(own.length)} samples of challenge ${id}, not ${count(expected)}. ${RESTORE}`,
      );
    return { flipped, changed, canFlip };
  });
  const totals = parts && {
    judged: originals.map(({ judged = 0 }) => judged),
    canFlip: marks.map(({ canFlip }) => canFlip),
  };
  return { right, totals, flipped: marks.map(({ flipped }) => flipped), changed: marks.map(({ changed }) => changed) };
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
    const path = await fileInside(from, name);
    if (name.startsWith(`${COCO_FOLDER}/`) && name.endsWith('.json'))
      await writeFile(join(to, name), withPictures(path, await readJson(path, LIMITS.jsonBytes, RESTORE), kept));
    else await copyFile(path, join(to, name));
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
    const known: { model: { name: string; sha256: string }; scores: SuiteScores }[] = [
      { model: collection.model, scores: own },
    ];
    for (const path of models) {
      const scoring = { collection: from, model: path };
      const result = await replayOn(await openSampleCollection(scoring), scoring);
      const [clean, flips] = [cleanCounts(result), result.challenges.map((each) => flipCounts(result, each))];
      const totals = result.parts && { judged: clean.eligible, canFlip: flips.map(({ eligible }) => eligible) };
      known.push({
        model: result.model,
        scores: { right: clean.hits, flipped: flips.map(({ hits }) => hits), totals },
      });
    }
    const distinct = uniqueBy(known, ({ model }) => model.sha256);
    const scores = distinct.map((each) => each.scores);
    const labels = originals.map(({ label = 0 }) => label);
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
