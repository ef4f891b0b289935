import type { DataConfig } from '../../core/config/schema.js';
import { withLimits } from '../../core/recipes/conditions.js';
import { LEAST_FIDELITY } from '../../core/recipes/gate.js';
import { fitsOperators, isSelected, specOf } from '../../core/recipes/recipe.js';
import type { Baseline } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import type { Reader } from '../../domains/domain.js';
import { domainFor, domainNamed } from '../../domains/index.js';
import { skippingWithheld } from '../../domains/withheld.js';
import type { Engine } from '../../engine/engine.js';
import { slicesOf } from '../../engine/loaded/datasets.js';
import { labelsIn } from '../../engine/prepare/data-labels.js';
import { describeUnreadable, ingest } from '../../engine/prepare/ingest.js';
import { charsetOf } from '../../files/charset.js';
import { readClassNames } from '../../files/class-names.js';
import { taskOf } from '../../tasks/index.js';
import type { LabelMapping } from '../../tasks/labels.js';
import { fetchModels } from '../format/artifacts.js';
import { type CollectedChallenge, type Collection, challengeGate } from '../format/manifest.js';
import { fileReader } from '../format/sample-files.js';
import { recordReader } from '../format/sample-records.js';

/** What a model made of the clean samples, which is what a recipe selects by. Labels are the collection's classes. */
export type CleanPass = Pick<Baseline, 'labels' | 'margins'>;

/** Some valid changes, and the places whose change was invalid. */
interface Changes {
  places: number[];
  samples: unknown[];
  rejected?: number[];
}

/** The samples that a replay scores, in the collection's view. A `place` is a position among the clean ones. */
export interface SampleSet {
  source: 'stored' | 'recipes';
  /** Without labels these say nothing, but for stored samples: there they are the run's model's predictions. */
  labels: number[];
  unlabelled: boolean;
  clusters?: number[];
  /** Equal for the same clean samples in the same order. */
  sha256: string;
  warnings: string[];
  clean(places: number[]): Promise<unknown[]>;
  /** A few at a time. */
  changed(challenge: CollectedChallenge, clean: CleanPass): AsyncIterable<Changes>;
}

/** The samples that `aeb export` wrote. */
export async function storedSamples(folder: string, collection: Collection): Promise<SampleSet> {
  const { originals, unlabelled } = collection;
  const { format } = domainNamed(collection.domain).show;
  const labels = originals.map(({ label }) => label);
  const clusters = originals.map(({ key, cluster = key }) => cluster);
  const reader = await (format.kind === 'files'
    ? fileReader(folder, collection, format)
    : recordReader(folder, collection, format));
  return {
    source: 'stored',
    labels,
    unlabelled,
    clusters: new Set(clusters).size < clusters.length ? clusters : undefined,
    sha256: hashOf([originals.map(({ key }) => key), labels]),
    warnings: [],
    clean: reader.clean,
    async *changed(challenge) {
      const { select } = challenge.recipe;
      // Where a recipe selects by margin or group, a rejected sample cannot be told from one that was left alone.
      const isKnown = !select || select.kind === 'class';
      const missing = new Set(
        isKnown ? range(labels.length).filter((place) => isSelected(select, { labels, margins: [] }, place)) : [],
      );
      for await (const changes of reader.changed(challenge)) {
        for (const place of changes.places) missing.delete(place);
        yield changes;
      }
      yield { places: [], samples: [], rejected: [...missing] };
    },
  };
}

/** Which of the collection's classes each label of other data stands for. Null where it has no labels. */
async function classesOf(
  reader: Reader,
  collection: Collection,
  data: DataConfig,
): Promise<Pick<LabelMapping, 'outputOf' | 'hasWithheld'> | null> {
  const { classNames, outputOf } = collection;
  const found = await labelsIn(reader, data.test, data, 'test', collection.preprocessing.view);
  if (found.labels.length === 0) return null;
  const asInRun = Object.fromEntries(outputOf);
  if (!data.labels && !data.labelOrder && found.labels.every((label) => Object.hasOwn(asInRun, label)))
    return { outputOf: asInRun, hasWithheld: false };
  const given = typeof data.labels === 'string' ? await readClassNames(data.labels, charsetOf(data)) : data.labels;
  const isNamed = classNames.some((name, place) => name !== String(place));
  return taskOf(collection).mapLabels({
    ...found,
    outputs: classNames.length,
    modelClassNames: given ?? (isNamed ? classNames : undefined),
    order: data.labelOrder,
  });
}

/** Other data, changed by the collection's recipes, each under its own fidelity gate. */
export async function samplesFromRecipes(
  engine: Engine<'store' | 'resources' | 'datasets'>,
  collection: Collection,
  data: DataConfig,
): Promise<SampleSet> {
  const reader = domainFor(collection).read;
  const { view } = collection.preprocessing;
  await fetchModels(engine, collection);
  const { specs } = await engine.datasets.operators({ domain: collection.domain, view });
  for (const { id, recipe } of collection.challenges) {
    for (const step of recipe.steps) specOf(step, specs);
    if (fitsOperators(recipe, withLimits(specs))) continue;
    throw new UserError(
      `The recipe of challenge ${id} is outside its operators' ranges. Replay the stored samples, without --data.`,
    );
  }
  const mapping = await classesOf(reader, collection, data);
  const selecting = collection.challenges.flatMap(({ recipe: { select } }) =>
    select?.kind === 'group' ? Object.keys(select.where) : [],
  );
  const grouped = { ...data, groups: [...new Set([...data.groups, ...selecting])] };
  const { hash, index } = await ingest(
    engine.store,
    { reader: mapping ? skippingWithheld(reader, mapping) : reader, paths: data.test, data: grouped, view },
    () => {},
  );
  const target = { domain: collection.domain, view, dataset: hash };
  const source = await engine.datasets.open(target);
  const labels = index.labels.map((label) => mapping?.outputOf[label] ?? 0);
  const all = range(labels.length);
  const skipped = index.unreadable.length;
  return {
    source: 'recipes',
    labels,
    unlabelled: mapping === null,
    clusters: index.clusters,
    sha256: hashOf([index.keys, mapping && labels]),
    warnings: skipped > 0 ? [`Skipped ${count(skipped)} unreadable: ${describeUnreadable(index, 10)}.`] : [],
    clean: async (places) => source.read(places),
    async *changed(challenge, clean) {
      const { recipe } = challenge;
      const minFidelity = challengeGate(collection, challenge) ?? LEAST_FIDELITY;
      const selected = all.filter((place) => isSelected(recipe.select, { ...clean, groups: index.groups }, place));
      for (const slice of slicesOf(selected, target)) {
        const changed = await source.operators.change(
          source.inputs(slice, collection.seed, () => all),
          recipe.steps,
        );
        const valid = range(slice.length).filter((i) => changed[i].fidelity >= minFidelity);
        const rejected = slice.filter((_, i) => !valid.includes(i));
        yield { places: valid.map((i) => slice[i]), samples: valid.map((i) => changed[i].sample), rejected };
      }
    },
  };
}
