// A hardened training set, for a trainer of the user's own.
import { appendFile } from 'node:fs/promises';
import { basename, extname, join, resolve } from 'node:path';
import { LIMITS } from '../../core/config/limits.js';
import type { DataConfig } from '../../core/config/schema.js';
import { gateOf } from '../../core/recipes/gate.js';
import type { Recipe } from '../../core/recipes/recipe.js';
import { searchNames } from '../../core/run/search-names.js';
import type { Target } from '../../core/samples/target.js';
import { isNearAny } from '../../core/search/neighbours.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count, shortList } from '../../core/util/format.js';
import { deriveSeed } from '../../core/util/random.js';
import { rejectedRecipes } from '../../db/changes.js';
import type { Database } from '../../db/database.js';
import { kinds } from '../../db/kinds.js';
import { StoredResults } from '../../db/results.js';
import type { Reader } from '../../domains/domain.js';
import { domainFor } from '../../domains/index.js';
import { skippingWithheld } from '../../domains/withheld.js';
import type { Engine } from '../../engine/engine.js';
import { apartFromTest, type Ingested, trainable } from '../../engine/prepare/clusters.js';
import { labelsIn } from '../../engine/prepare/data-labels.js';
import { describeUnreadable, ingest, loadRecords } from '../../engine/prepare/ingest.js';
import { checkReproducible } from '../../engine/reproduce.js';
import type { RunRecord } from '../../report/record.js';
import { intoNewFolder } from '../../system/output-files.js';
import { taskOf } from '../../tasks/index.js';
import { WITHHELD } from '../../tasks/labels.js';
import { copier, type RecipeSource } from './copies.js';
import { writerFor } from './formats.js';
import { groupColumns } from './label-columns.js';

export interface AugmentOptions {
  /** The training data. Default: the run's `data.train`. */
  data?: string | string[];
  /** How many changed copies of each sample. Default: 2. */
  copies?: number;
  /** Default: the run's. */
  seed?: number;
}

export interface Augmented {
  folder: string;
  format: string;
  /** What to pass to a trainer, or to aeb as data. */
  data: string;
  originals: number;
  changed: number;
  /** Training samples that are also in `data.test` or in one of its clusters. */
  leftOut: number;
  warnings: string[];
}

export const PROVENANCE_FILE = 'augment.jsonl';
const USUAL_COPIES = 2;
const MOST_COPIES = 100;
const STEM_LENGTH = 48;

type Tools = Engine<'store' | 'datasets'>;

/** It takes the search split's order, since the held-out figures must steer nothing. */
export async function recipeSourceOf(db: Database, { run, prepared, rounds }: RunRecord): Promise<RecipeSource> {
  const { config } = run.request;
  const space = {
    operators: prepared?.operators ?? [],
    maxLength: config.search.maxLength,
    rejected: await rejectedRecipes(db, run),
  };
  const results = new StoredResults(db, run.id);
  const finalists: Recipe[][] = [];
  for (const round of range(rounds.length, 1).reverse()) {
    const found = (await results.get(kinds.finalists(searchNames.round(round))))?.finalists ?? [];
    finalists.push(
      found.map(({ recipe }) => recipe).filter((recipe) => !isNearAny(recipe, space.rejected, space.operators)),
    );
  }
  if (finalists.flat().length > 0) return { finalists, space, gate: gateOf(config) };
  throw new UserError(
    `The run ${run.id} is ${run.status}, and has no finalist that was not rejected. "aeb status" and "aeb review" tell more.`,
  );
}

/** All of `data.test`, of which the run may have read only a draw. A later run could draw any of the others. */
async function wholeTest(engine: Tools, target: Target, data: DataConfig): Promise<Ingested> {
  const { index } = (await engine.datasets.open(target)).dataset;
  if (!index.drawnFrom) return { hash: target.dataset, index };
  const spec = { reader: domainFor(target).read, paths: data.test, data, view: target.view };
  return ingest(engine.store, { ...spec, role: 'test' }, () => {}).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(
      `The run read only a part of data.test, and all of it has to be kept out of the training set. ${error.message}`,
    );
  });
}

/** The samples that may be trained on, by their keys. It reads the data as hardening does. */
async function usableSamples(
  engine: Tools,
  target: Target,
  test: Ingested,
  spec: { reader: Reader; paths: string[]; data: DataConfig },
) {
  const inView = { ...spec, view: target.view, role: 'train' as const };
  const read = await ingest(engine.store, inView, () => {});
  const { hash, index } = await apartFromTest(engine.store, [read, test], inView, () => {});
  const usable = trainable(index, test.index.keys);
  if (usable.length > 0) {
    const isUsable = new Set(usable);
    const excluded = new Set(index.keys.filter((_, sample) => !isUsable.has(sample)));
    return { source: await engine.datasets.open(target, hash), usable, excluded };
  }
  throw new UserError(
    `Every sample of ${shortList(spec.paths)} is also in data.test, or in one of its clusters, and a model that trains on those cannot be tested on them. Pass your training data as --data.`,
  );
}

function idOf(number: number, name: string): string {
  const stem = basename(name, extname(name)).replace(/[^\p{L}\p{N}-]+/gu, '_');
  return `${String(number).padStart(6, '0')}_${[...stem].slice(0, STEM_LENGTH).join('')}`;
}

/** Writes the training samples, each with its changed copies, into a new or empty folder. */
export async function augment(
  out: string,
  engine: Tools,
  run: { target: Target; config: { data: DataConfig; seed: number }; recipes: RecipeSource },
  { data: given = [], copies = USUAL_COPIES, seed = run.config.seed }: AugmentOptions = {},
): Promise<Augmented> {
  const { target, recipes } = run;
  const writer = writerFor(target);
  if (!(Number.isInteger(copies) && copies >= 1 && copies <= MOST_COPIES))
    throw new UserError(`--copies is a whole number from 1 to ${MOST_COPIES}, not ${copies}.`);
  const stated = [given].flat().map((path) => resolve(path));
  const paths = stated.length > 0 ? stated : run.config.data.train;
  if (paths.length === 0) throw new UserError('The run has no data.train. Pass your training data as --data.');
  const data = { ...run.config.data, train: paths, labelled: undefined };
  const hasWithheld = Boolean(taskOf(target).classes) && !target.outputOf.some(([label]) => label === WITHHELD);
  const dataLabels = await labelsIn(domainFor(target).read, paths, data, 'train', target.view);
  if (dataLabels.labels.length === 0)
    throw new UserError(
      `${shortList(paths)} has no labels, and a training set needs them. Pass labelled data as --data.`,
    );
  const reader = skippingWithheld(domainFor(target).read, {
    hasWithheld: hasWithheld && dataLabels.labels.includes(WITHHELD),
  });

  const folder = resolve(out);
  return intoNewFolder(folder, async (partial) => {
    const set = await writer({ folder: partial, paths, data, dataLabels, target });
    const test = await wholeTest(engine, target, run.config.data);
    const { source, usable, excluded } = await usableSamples(engine, target, test, { reader, paths, data });
    if (usable.length * (copies + 1) > LIMITS.samples)
      throw new UserError(`That would be over ${count(LIMITS.samples)} samples. Pass fewer --copies.`);
    for (const recipe of recipes.finalists.flat()) checkReproducible(recipe, source);
    const { view } = set;
    const operators = await engine.datasets.operators({ domain: target.domain, view });
    const copyOf = copier(operators, recipes);
    const groups = groupColumns({ data });
    let [originals, changed, leftOut] = [0, 0, 0];
    for (const path of paths) {
      for await (const record of loadRecords({
        reader,
        paths: [path],
        data: { ...data, groups },
        view,
        role: 'train',
      })) {
        if ('unreadable' in record) continue;
        if (excluded.has(record.key)) {
          leftOut++;
          continue;
        }
        const { name, position, label, key } = record;
        const original = { ...record, id: idOf(originals++, name), path, sample: reader.decode(record.bytes, view) };
        const lines: object[] = [];
        const note = (file: string | undefined, copy: number, how: object): void => {
          const where = file ? { file } : { row: originals + changed };
          lines.push({ ...where, source: basename(path), source_name: name, source_index: position, copy, ...how });
        };
        note(await set.add(original), 0, { origin: 'original' });
        for (const copy of range(copies, 1)) {
          const own = deriveSeed(seed, key, copy);
          const readDonor = async (): Promise<unknown> => (await source.read([usable[own % usable.length]]))[0];
          const made = await copyOf({ sample: original.sample, label, seed: own, sharedSeed: own }, readDonor);
          if (!made) continue;
          changed++;
          const { origin, steps, fidelity } = made;
          const file = await set.add({ ...original, ...made, id: `${original.id}_aug${copy}` });
          note(file, copy, { origin, description: operators.describe(steps), fidelity, recipe: { steps } });
        }
        await appendFile(join(partial, PROVENANCE_FILE), lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
      }
    }
    if (changed === 0)
      throw new UserError(
        `No recipe of the run makes a valid change on ${shortList(paths)}. Pass data like the run's.`,
      );
    await set.finish();
    const { index } = source.dataset;
    const missing = originals * copies - changed;
    const warnings = [
      index.unreadable.length > 0 &&
        `Skipped ${count(index.unreadable.length)} unreadable: ${describeUnreadable(index, 10)}.`,
      missing > 0 && `${count(missing)} copies were not made, as no recipe that was tried gave a valid change.`,
    ].filter((text) => text !== false);
    return { folder, format: set.format, data: join(folder, set.main), originals, changed, leftOut, warnings };
  });
}
