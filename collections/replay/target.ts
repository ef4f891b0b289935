import { basename, extname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ModelConfig } from '../../core/config/schema.js';
import type { Target } from '../../core/samples/target.js';
import { scoreOutput } from '../../core/samples/tensors.js';
import { range, ranked } from '../../core/util/arrays.js';
import { deriveSeed } from '../../core/util/random.js';
import { domainNamed } from '../../domains/index.js';
import { storeModel } from '../../engine/model-files.js';
import { statedClassNames } from '../../engine/model-statement.js';
import { detectPreprocessing } from '../../engine/prepare/detect-preprocessing.js';
import { checkFeedable, withLearnedOutputs } from '../../engine/prepare/learn-outputs.js';
import type { Fields } from '../../files/json.js';
import { findModel } from '../../models/index.js';
import { taskOf } from '../../tasks/index.js';
import { mappingsOf } from './class-mapping.js';
import type { ReplayContext } from './context.js';
import { settingsOf } from './settings.js';

/** Enough to tell logits from probabilities, where there is no encoding to choose. */
const SCORE_KIND_SAMPLES = 64;

export function fitToView({ domain, view }: Pick<Target, 'domain' | 'view'>, samples: unknown[]): Promise<unknown[]> {
  return Promise.all(samples.map((sample) => domainNamed(domain).preprocess.refit?.(sample, view) ?? sample));
}

/** Loads a model and settles how it is fed and read. `stated` are the task's settings that the user has given. */
export async function targetOf(
  context: ReplayContext,
  config: ModelConfig,
  stated: Fields,
): Promise<{ target: Target; origin: string; doubt: string | null }> {
  const { engine, collection, reference: sampleSet } = context;
  const domain = domainNamed(collection.domain);
  // The replay has downloaded the latest already.
  const found = await findModel(config.path, {
    companions: domain.preprocess.companionFiles,
    preferCached: true,
    config,
    domain: collection.domain,
  });
  const model = await storeModel(engine.store, found);
  const name = config.name ?? (found.kind ? found.name : basename(config.path, extname(config.path)));
  const isOwnModel = model.files[model.main] === collection.model.sha256;
  // A detector still works when it is fed a little wrongly, and as a baseline it would then be too easy to match.
  const detect = context.detect && !(isOwnModel && collection.dataLabels);
  const opened = await engine.models.open({ model, name });
  // A function names its classes only once it is loaded.
  found.classNames ??= opened.classNames;
  checkFeedable(opened, collection.domain);
  const conventions = await domain.preprocess.inherit(
    { ...opened, config },
    collection.preprocessing,
    detect,
    collection.task,
  );
  const feeding = { domain: collection.domain, view: conventions.views[0], encoding: conventions.encodings[0] };
  const firstSample = async (): Promise<unknown> => (await fitToView(feeding, await sampleSet.clean([0])))[0];
  const facts = await withLearnedOutputs(engine, opened, feeding, firstSample);
  const outputs = taskOf({ ...collection, settings: settingsOf(collection, stated) }).outputs?.(facts, config);
  const sameOutput = facts.signature.outputs.find(
    ({ name, type }) => name === collection.model.output && type?.startsWith('float'),
  );
  const output = outputs?.[0] ?? scoreOutput(facts.signature, name, config.output ?? sameOutput?.name);
  // How to read the collection's own model was settled in its run, perhaps against what its files say.
  const isOwnOutput = isOwnModel && output === collection.model.output;
  const hasSameOutputs = isDeepStrictEqual(outputs, collection.model.outputs) && !detect;
  const settings = settingsOf(collection, stated, isOwnOutput ? undefined : { hasSameOutputs });
  const task = taskOf({ ...collection, settings });
  const inGraph = task.classes ? undefined : opened.classNames;
  const statedNames = isOwnOutput ? undefined : ((await statedClassNames(found, name, config, task)) ?? inGraph);
  if (!isOwnOutput) task.checks?.graph?.(facts, output, config);
  const base = { name, domain: collection.domain, task: collection.task, model, output, outputs, settings };
  const [firstView] = conventions.views;

  const hasChoice = conventions.encodings.length * conventions.views.length > 1;
  const size = hasChoice ? domain.budget(firstView).probeSamples : SCORE_KIND_SAMPLES;
  const places = ranked(range(sampleSet.labels.length), (place) => deriveSeed('probe', place)).slice(0, size);
  const samples = await fitToView(feeding, await sampleSet.clean(places));
  const [first] = await engine.models.outputs({ ...base, ...feeding }, samples.slice(0, 1));
  if (!task.classes) task.checks?.firstOutput?.(name, first, config);
  const classes = task.classCount(first);
  const mappings = await mappingsOf({ ...context, detect }, task, { name, classes, config, statedNames, stated });
  const labellings = mappings.map(({ outputOf }) =>
    sampleSet.truths(task, { outputOf: Object.entries(outputOf) }, places),
  );
  const { view, encoding, scores, labelling, clean, doubt } = await detectPreprocessing(
    engine,
    { ...conventions, domain, task, facts, base, classes, mapLabels: () => mappings[0] },
    { samples, labellings },
    { data: context.config.data, scores: config.scores ?? (isOwnOutput ? collection.model.scores : undefined) },
  );
  const { classNames, outputOf } = mappings[labelling];
  const probed = {
    ...base,
    view,
    encoding,
    scores,
    classNames,
    outputOf: Object.entries(outputOf),
    dataset: sampleSet.sha256,
  };
  const unlabelled = sampleSet.unlabelled;
  const fitted = task.settings?.fit?.(settings, { target: { ...probed, unlabelled }, ...clean }, context.config);
  return { target: { ...probed, settings: fitted?.settings ?? settings }, origin: conventions.origin, doubt };
}
