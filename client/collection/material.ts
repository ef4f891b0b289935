import { readFile, stat } from 'node:fs/promises';
import { posix } from 'node:path';
import { describeUnreadable, ingest } from '../../activities/jobs/ingest.js';
import { type Lab, slicesOf } from '../../activities/jobs/lab.js';
import { range } from '../../core/collections.js';
import type { DataConfig } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { count } from '../../core/format.js';
import { hashOf } from '../../core/hash.js';
import { fitsOperators, isSelected, specOf } from '../../core/recipe.js';
import type { Domain } from '../../domains/domain.js';
import { readTable } from '../../domains/files/table.js';
import { domainNamed } from '../../domains/index.js';
import { mapLabels, readClassNames } from '../../domains/labels.js';
import { type Collection, fileInside, METADATA_FILE } from './manifest.js';

type Challenge = Collection['challenges'][number];

/** The samples that a replay scores, in the collection's view. A `place` is a position among the clean ones. */
export interface Material {
  source: 'stored' | 'recipes';
  labels: number[];
  /** Equal for the same clean samples in the same order. */
  sha256: string;
  warnings: string[];
  clean(places: number[]): Promise<unknown[]>;
  /** The valid changes, a few at a time. `margins` are the model's on the clean samples. */
  changed(challenge: Challenge, margins: number[]): AsyncIterable<{ places: number[]; samples: unknown[] }>;
}

const MAX_SAMPLE_BYTES = 256 << 20;
const RESTORE = 'Restore it, or export the collection again.';

/** For each challenge, the file of each changed sample by its place. */
async function readMetadata(
  folder: string,
  { challenges, originals }: Collection,
): Promise<Map<string, Map<number, string>>> {
  const path = await fileInside(folder, METADATA_FILE);
  const files = new Map(challenges.map(({ id }) => [id, new Map<number, string>()]));
  const placeOf = new Map(originals.map(({ sourceIndex }, place) => [sourceIndex, place]));
  const columns = ['file_name', 'challenge', 'source_index'].map((name) => ({ names: [name], setting: 'its header' }));
  for await (const { line, cells } of readTable(path, columns)) {
    const [file, id, sourceIndex] = cells;
    if (!file) continue;
    // A spreadsheet takes ids such as 00123456 or 1234e567 for numbers, but leaves them alone in a path.
    const own = files.get(id) ?? files.get(posix.basename(posix.dirname(file.replaceAll('\\', '/'))));
    const place = placeOf.get(Number(sourceIndex.replace(/[.,]0{1,2}$/, '').replace(/[\s.,']/g, '') || Number.NaN));
    if (!own || place === undefined) {
      const unknown = own ? `source_index "${sourceIndex}"` : `challenge "${id}"`;
      throw new UserError(`Line ${line} of ${path} has the ${unknown}, which the collection does not. ${RESTORE}`);
    }
    own.set(place, file);
  }
  // A missing row would count as a sample that did not flip.
  for (const { id, changed } of challenges) {
    const found = files.get(id)?.size ?? 0;
    if (found === changed) continue;
    throw new UserError(`${path} lists ${count(found)} samples of challenge ${id}, not ${count(changed)}. ${RESTORE}`);
  }
  return files;
}

/** The files that `aeb export` wrote. */
export async function storedMaterial(folder: string, collection: Collection): Promise<Material> {
  const { originals, preprocessing } = collection;
  const domain = domainNamed(collection.domain);
  const files = await readMetadata(folder, collection);
  const read = async (name: string): Promise<unknown> => {
    const path = await fileInside(folder, name);
    const bytes =
      (await stat(path)).size > MAX_SAMPLE_BYTES ? 'over 256 MiB' : await readFile(path).catch(() => 'no permission');
    const parsed = typeof bytes === 'string' ? { unreadable: bytes } : await domain.parse(bytes, preprocessing.view);
    if ('sample' in parsed) return parsed.sample;
    throw new UserError(`${path} is unreadable (${parsed.unreadable}). ${RESTORE}`);
  };
  const labels = originals.map(({ label }) => label);
  return {
    source: 'stored',
    labels,
    sha256: hashOf([originals.map(({ key }) => key), labels]),
    warnings: [],
    clean: (places) => Promise.all(places.map((place) => read(originals[place].file))),
    async *changed({ id }) {
      const rows = [...(files.get(id) ?? [])].sort(([a], [b]) => a - b);
      for (const slice of slicesOf(rows, { domain: collection.domain, view: preprocessing.view })) {
        yield {
          places: slice.map(([place]) => place),
          samples: await Promise.all(slice.map(([, file]) => read(file))),
        };
      }
    },
  };
}

/** Which of the collection's classes each label of other data stands for. */
async function classesOf(
  domain: Domain,
  { classNames, outputOf }: Collection,
  data: DataConfig,
): Promise<Map<string, number>> {
  const sources = await Promise.all(data.test.map((path) => domain.open(path, data)));
  const labels = sources.flatMap((source) => source.labels);
  const asInRun = new Map(outputOf);
  if (!data.labels && !data.labelOrder && labels.every((label) => asInRun.has(label))) return asInRun;
  const given = typeof data.labels === 'string' ? await readClassNames(data.labels) : data.labels;
  const isNamed = classNames.some((name, place) => name !== String(place));
  const mapping = mapLabels({
    labels,
    dataClassNames: sources[0].classNames,
    outputs: classNames.length,
    modelClassNames: given ?? (isNamed ? classNames : undefined),
    order: data.labelOrder,
  });
  return new Map(Object.entries(mapping.outputOf));
}

/** Other data, changed by the collection's recipes under its fidelity gate. */
export async function recipeMaterial(lab: Lab, collection: Collection, data: DataConfig): Promise<Material> {
  const domain = domainNamed(collection.domain);
  const { view } = collection.preprocessing;
  const { specs } = await domain.operators(view, lab.settings.operatorModule);
  for (const { id, recipe } of collection.challenges) {
    for (const step of recipe.steps) specOf(step, specs);
    if (fitsOperators(recipe, specs)) continue;
    throw new UserError(
      `The recipe of challenge ${id} is outside its operators' ranges. Replay the stored samples, without --data.`,
    );
  }
  const classOf = await classesOf(domain, collection, data);
  const { hash, index } = await ingest(lab.store, { domain, paths: data.test, data, view }, () => {});
  const target = { domain: collection.domain, view, dataset: hash };
  const source = await lab.samples(target);
  const labels = index.labels.map((label) => classOf.get(label) as number);
  const all = range(labels.length);
  const skipped = index.unreadable.length;
  return {
    source: 'recipes',
    labels,
    sha256: hashOf([index.keys, labels]),
    warnings: skipped > 0 ? [`Skipped ${count(skipped)} unreadable: ${describeUnreadable(index, 10)}.`] : [],
    clean: async (places) => source.read(places),
    async *changed({ recipe }, margins) {
      const selected = all.filter((place) => isSelected(recipe.select, labels[place], margins[place]));
      for (const slice of slicesOf(selected, target)) {
        const changed = await source.operators.change(
          source.inputs(slice, collection.seed, () => all),
          recipe.steps,
        );
        const valid = range(slice.length).filter((i) => changed[i].fidelity >= collection.minFidelity);
        yield { places: valid.map((i) => slice[i]), samples: valid.map((i) => changed[i].sample) };
      }
    },
  };
}
