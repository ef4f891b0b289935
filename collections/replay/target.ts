import { basename, extname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { DataConfig, ModelConfig } from '../../core/config/schema.js';
import type { Target } from '../../core/samples/target.js';
import { scoreOutput } from '../../core/samples/tensors.js';
import { range, ranked } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { deriveSeed } from '../../core/util/random.js';
import { domainNamed } from '../../domains/index.js';
import type { Engine } from '../../engine/engine.js';
import { storeModel } from '../../engine/model-files.js';
import { statedClassNames } from '../../engine/model-statement.js';
import { detectPreprocessing } from '../../engine/prepare/detect-preprocessing.js';
import { checkFeedable, withLearnedOutputs } from '../../engine/prepare/learn-outputs.js';
import { readClassNames } from '../../files/class-names.js';
import { findModel } from '../../models/index.js';
import { taskOf } from '../../tasks/index.js';
import type { LabelMapping } from '../../tasks/labels.js';
import type { Collection } from '../format/manifest.js';
import type { SampleSet } from './sample-set.js';

export interface ReplayContext {
  engine: Engine;
  collection: Collection;
  sampleSet: SampleSet;
  /** The samples by whose labels a model's preprocessing is found and checked: the stored ones, for unlabelled data. */
  reference: SampleSet;
  data: DataConfig;
  detect: boolean;
}

/** Enough to tell logits from probabilities, where there is no encoding to choose. */
const SCORE_KIND_SAMPLES = 64;

export function fitToView({ domain, view }: Pick<Target, 'domain' | 'view'>, samples: unknown[]): Promise<unknown[]> {
  return Promise.all(samples.map((sample) => domainNamed(domain).preprocess.refit?.(sample, view) ?? sample));
}

/** The model's output for each of the collection's classes: the same one, unless `labels` or its own files order them otherwise. */
async function classMapping(collection: Collection, { labels }: ModelConfig, stated?: string[]): Promise<LabelMapping> {
  const { classNames } = collection;
  const indices = range(classNames.length).map(String);
  const given = typeof labels === 'string' ? await readClassNames(labels) : labels;
  const isReordered =
    stated && !isDeepStrictEqual(stated, classNames) && isDeepStrictEqual(stated.toSorted(), classNames.toSorted());
  return taskOf(collection).mapLabels({
    labels: indices,
    areIndices: true,
    outputs: indices.length,
    dataClassNames: classNames,
    modelClassNames: given ?? (isReordered ? stated : undefined),
  });
}

/** Loads a model and settles how it is fed and read. Its labels are the places of the collection's classes. */
export async function targetOf(
  context: ReplayContext,
  config: ModelConfig,
): Promise<{ target: Target; origin: string }> {
  const { engine, collection, reference: sampleSet } = context;
  const domain = domainNamed(collection.domain);
  const task = taskOf(collection);
  // The replay has downloaded the latest already.
  const found = await findModel(config.path, {
    companions: domain.preprocess.companionFiles,
    preferCached: true,
    config,
    domain: collection.domain,
  });
  const model = await storeModel(engine.store, found);
  const name = config.name ?? (found.kind ? found.name : basename(config.path, extname(config.path)));
  const opened = await engine.models.open({ model, name });
  checkFeedable(opened, collection.domain);
  const conventions = await domain.preprocess.inherit({ ...opened, config }, collection.preprocessing, context.detect);
  const feeding = { domain: collection.domain, view: conventions.views[0], encoding: conventions.encodings[0] };
  const firstSample = async (): Promise<unknown> => (await fitToView(feeding, await sampleSet.clean([0])))[0];
  const facts = await withLearnedOutputs(engine, opened, feeding, firstSample);
  const { signature } = facts;
  const sameOutput = signature.outputs.find(
    ({ name, type }) => name === collection.model.output && type?.startsWith('float'),
  );
  const output = scoreOutput(signature, name, config.output ?? sameOutput?.name);
  // How to read the collection's own model was settled in its run, perhaps against what its files say.
  const isOwnOutput = model.files[model.main] === collection.model.sha256 && output === collection.model.output;
  const stated = isOwnOutput ? undefined : await statedClassNames(found, name, config, task);
  if (!isOwnOutput) task.checks?.graph?.(facts, output, config);
  const base = { name, domain: collection.domain, task: collection.task, model, output };
  const [view] = conventions.views;

  const size = conventions.encodings.length > 1 ? domain.budget(view).probeSamples : SCORE_KIND_SAMPLES;
  const places = ranked(range(sampleSet.labels.length), (place) => deriveSeed('probe', place)).slice(0, size);
  const samples = await fitToView({ ...base, view }, await sampleSet.clean(places));
  const [first] = await engine.models.outputs(
    { ...base, view, encoding: conventions.encodings[0] },
    samples.slice(0, 1),
  );
  const classes = task.classCount(first);
  if (classes !== collection.classNames.length) {
    throw new UserError(
      `${name} has ${classes} classes, and the collection has ${collection.classNames.length}. Pass a model for the same task as ${collection.model.name}.`,
    );
  }
  const mapping = await classMapping(collection, config, stated);
  const outputOf = Object.entries(mapping.outputOf);
  const labels = task.truthsOf(
    places.map((place) => String(sampleSet.labels[place])),
    { outputOf },
  );
  const { encoding, scores } = await detectPreprocessing(
    engine,
    { ...conventions, domain, task, facts, base, classes, mapLabels: () => mapping },
    { samples, labellings: [labels], positions: places },
    { data: context.data, scores: config.scores ?? (isOwnOutput ? collection.model.scores : undefined) },
  );
  const target = {
    ...base,
    view,
    encoding,
    scores,
    classNames: mapping.classNames,
    outputOf,
    dataset: sampleSet.sha256,
  };
  return { target, origin: conventions.origin };
}
