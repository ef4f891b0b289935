import type { DataConfig } from '../../core/config/schema.js';
import { withLimits } from '../../core/recipes/conditions.js';
import { LEAST_FIDELITY } from '../../core/recipes/gate.js';
import { fitsOperators, isSelected, specOf } from '../../core/recipes/recipe.js';
import type { Geometry } from '../../core/samples/geometry.js';
import type { Baseline, Target } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { count } from '../../core/util/format.js';
import { hashOf } from '../../core/util/hash.js';
import { deriveSeed } from '../../core/util/random.js';
import { domainFor, domainNamed } from '../../domains/index.js';
import { skippingWithheld } from '../../domains/withheld.js';
import type { Engine } from '../../engine/engine.js';
import { slicesOf } from '../../engine/loaded/datasets.js';
import { labelsIn } from '../../engine/prepare/data-labels.js';
import { describeUnreadable, ingest } from '../../engine/prepare/ingest.js';
import type { DataLabels } from '../../engine/prepare/opened-model.js';
import { charsetOf } from '../../files/charset.js';
import { readClassNames } from '../../files/class-names.js';
import { taskOf } from '../../tasks/index.js';
import type { LabelMapping } from '../../tasks/labels.js';
import type { Task } from '../../tasks/task.js';
import { fetchModels } from '../format/artifacts.js';
import { type CollectedChallenge, type Collection, challengeGate } from '../format/manifest.js';
import { fileReader } from '../format/sample-files.js';
import { recordReader } from '../format/sample-records.js';
import { readTruths } from '../format/truths.js';

/** What a model made of the clean samples, which is what a recipe selects by. Labels are the collection's classes. */
export type CleanPass = Pick<Baseline, 'labels' | 'margins'>;

/** Some valid changes, and the places whose change was invalid. */
interface Changes {
  places: number[];
  samples: unknown[];
  /** Only where the task's truths move. */
  geometries?: (Geometry | undefined)[];
  rejected?: number[];
}

/** The samples that a replay scores, in the collection's view. A `place` is a position among the clean ones. */
export interface SampleSet {
  source: 'stored' | 'recipes';
  /** Without labels these say nothing, but for stored samples: there they are the run's model's predictions. All are 0 in a task without classes. */
  labels: number[];
  /** Only in such a task: the classes that its labels name. */
  dataLabels?: Target['dataLabels'];
  /** For a model that numbers its classes so. In a task with classes, `outputOf` maps the collection's. */
  truths(task: Task, mapping: Pick<Target, 'outputOf'>, places: number[]): unknown[];
  unlabelled: boolean;
  clusters?: number[];
  /** Equal for the same clean samples in the same order. */
  sha256: string;
  warnings: string[];
  clean(places: number[]): Promise<unknown[]>;
  /** A few at a time. */
  changed(challenge: CollectedChallenge, clean: CleanPass): AsyncIterable<Changes>;
}

function truthsFrom(labels: (number | string)[]): SampleSet['truths'] {
  return (task, mapping, places) =>
    task.truthsOf(
      places.map((place) => String(labels[place])),
      mapping,
    );
}

/** How a challenge has moved and covered its stored samples. That depends on a sample's size and seed alone. */
async function geometriesOf(
  engine: Engine<'datasets'>,
  { domain, preprocessing, originals, seed }: Collection,
  { recipe, moving = [] }: CollectedChallenge,
  { places, samples }: Changes,
): Promise<Changes['geometries']> {
  const steps = recipe.steps.filter(({ operator }) => moving.includes(operator));
  if (steps.length === 0) return undefined;
  const operators = await engine.datasets.operators({ domain, view: preprocessing.view });
  const inputs = samples.map((sample, i) => ({
    sample,
    label: '',
    seed: deriveSeed(seed, originals[places[i]].key),
    sharedSeed: seed,
    donor: () => sample,
  }));
  return (await operators.change(inputs, steps)).map(({ geometry }) => geometry);
}

/** The samples that `aeb export` wrote. */
export async function storedSamples(
  folder: string,
  collection: Collection,
  engine: Engine<'datasets'>,
): Promise<SampleSet> {
  const { originals, unlabelled } = collection;
  const { format } = domainNamed(collection.domain).show;
  const labels = originals.map(({ label = 0 }) => label);
  const stored = taskOf(collection).classes ? labels : await readTruths(folder, collection);
  const clusters = originals.map(({ key, cluster = key }) => cluster);
  const reader = await (format.kind === 'files'
    ? fileReader(folder, collection, format)
    : recordReader(folder, collection, format));
  return {
    source: 'stored',
    labels,
    dataLabels: collection.dataLabels,
    truths:
      unlabelled && stored !== labels
        ? (_task, _mapping, places) => places.map((place) => stored[place])
        : truthsFrom(stored as (number | string)[]),
    unlabelled,
    clusters: new Set(clusters).size < clusters.length ? clusters : undefined,
    sha256: hashOf([originals.map(({ key }) => key), stored]),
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
        yield { ...changes, geometries: await geometriesOf(engine, collection, challenge, changes) };
      }
      yield { places: [], samples: [], rejected: [...missing] };
    },
  };
}

/** Which of the collection's classes each label of other data stands for. */
async function classesOf(
  found: DataLabels,
  collection: Collection,
  data: DataConfig,
): Promise<Pick<LabelMapping, 'outputOf' | 'hasWithheld'>> {
  const { classNames, outputOf } = collection;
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
  const found = await labelsIn(reader, data.test, data, 'test', view);
  const unlabelled = found.labels.length === 0;
  const { classes } = taskOf(collection);
  const mapping = classes && !unlabelled ? await classesOf(found, collection, data) : null;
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
  const stated = classes ? labels : index.labels;
  const all = range(labels.length);
  const skipped = index.unreadable.length;
  return {
    source: 'recipes',
    labels,
    dataLabels: classes ? undefined : found,
    truths: truthsFrom(stated),
    unlabelled,
    clusters: index.clusters,
    sha256: hashOf([index.keys, unlabelled ? null : stated]),
    warnings: skipped > 0 ? [`Skipped ${count(skipped)} unreadable: ${describeUnreadable(index, 10)}.`] : [],
    clean: async (places) => source.read(places),
    async *changed(challenge, clean) {
      const { recipe } = challenge;
      const minFidelity = challengeGate(collection, challenge) ?? LEAST_FIDELITY;
      const selected = all.filter((place) => isSelected(recipe.select, { ...clean, groups: index.groups }, place));
      for (const slice of slicesOf(selected, target)) {
        const changed = await source.operators.change(
          await source.inputs(slice, collection.seed, () => all, recipe.steps),
          recipe.steps,
        );
        const valid = range(slice.length).filter((i) => changed[i].fidelity >= minFidelity);
        const rejected = slice.filter((_, i) => !valid.includes(i));
        yield {
          places: valid.map((i) => slice[i]),
          samples: valid.map((i) => changed[i].sample),
          geometries: valid.map((i) => changed[i].geometry),
          rejected,
        };
      }
    },
  };
}
