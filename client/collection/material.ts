import { describeUnreadable, ingest } from '../../activities/jobs/ingest.js';
import { type Lab, slicesOf } from '../../activities/jobs/lab.js';
import { range } from '../../core/collections.js';
import type { DataConfig } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { count } from '../../core/format.js';
import { hashOf } from '../../core/hash.js';
import { fitsOperators, isSelected, specOf } from '../../core/recipe.js';
import type { Domain } from '../../domains/domain.js';
import { charsetOf } from '../../domains/files/charset.js';
import { domainNamed } from '../../domains/index.js';
import { mapLabels, readClassNames } from '../../domains/labels.js';
import { fetchModels } from './artifacts.js';
import type { Collection } from './manifest.js';
import { fileReader } from './sample-files.js';
import { recordReader } from './sample-records.js';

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

/** The samples that `aeb export` wrote. */
export async function storedMaterial(folder: string, collection: Collection): Promise<Material> {
  const { originals } = collection;
  const { format } = domainNamed(collection.domain);
  const labels = originals.map(({ label }) => label);
  return {
    source: 'stored',
    labels,
    sha256: hashOf([originals.map(({ key }) => key), labels]),
    warnings: [],
    ...(await (format.kind === 'files'
      ? fileReader(folder, collection, format)
      : recordReader(folder, collection, format))),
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
  const given = typeof data.labels === 'string' ? await readClassNames(data.labels, charsetOf(data)) : data.labels;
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
  await fetchModels(lab, collection);
  const { specs } = await lab.operators({ domain: collection.domain, view });
  for (const { id, recipe } of collection.challenges) {
    for (const step of recipe.steps) specOf(step, specs);
    if (fitsOperators(recipe, specs)) continue;
    throw new UserError(
      `The recipe of challenge ${id} is outside its operators' ranges. Replay the stored samples, without --data.`,
    );
  }
  const classOf = await classesOf(domain, collection, data);
  const selecting = collection.challenges.flatMap(({ recipe: { select } }) =>
    select?.kind === 'group' ? Object.keys(select.where) : [],
  );
  const grouped = { ...data, groups: [...new Set([...data.groups, ...selecting])] };
  const { hash, index } = await ingest(lab.store, { domain, paths: data.test, data: grouped, view }, () => {});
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
      const selected = all.filter((place) =>
        isSelected(recipe.select, { labels, margins, groups: index.groups }, place),
      );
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
