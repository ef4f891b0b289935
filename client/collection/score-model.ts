import { basename, extname } from 'node:path';
import { checkAccuracy } from '../../activities/jobs/accuracy-check.js';
import { detectInput } from '../../activities/jobs/detect.js';
import { type Lab, slicesOf } from '../../activities/jobs/lab.js';
import { storeModel } from '../../activities/model-files.js';
import { scoreOutput } from '../../compute/onnx/session.js';
import { range, ranked, sum } from '../../core/collections.js';
import type { DataConfig, ModelConfig } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { deriveSeed } from '../../core/random.js';
import { argmax, classCount, marginOf } from '../../core/scores.js';
import { type Rate, rate } from '../../core/statistics/index.js';
import type { Target } from '../../core/target.js';
import { domainNamed } from '../../domains/index.js';
import { type LabelMapping, mapLabels, readClassNames } from '../../domains/labels.js';
import type { Collection } from './manifest.js';
import type { Material } from './material.js';
import type { ModelScores } from './replay-result.js';

export interface Bench {
  lab: Lab;
  collection: Collection;
  material: Material;
  data: DataConfig;
  detect: boolean;
}

/** Enough to tell logits from probabilities, where there is no encoding to choose. */
const SCORE_KIND_SAMPLES = 64;

function refitted({ domain, view }: Pick<Target, 'domain' | 'view'>, samples: unknown[]): Promise<unknown[]> {
  return Promise.all(samples.map((sample) => domainNamed(domain).refit?.(sample, view) ?? sample));
}

/** The model's output for each of the collection's classes: the same one, unless its own `labels` say otherwise. */
async function classMapping({ classNames }: Collection, { labels }: ModelConfig): Promise<LabelMapping> {
  const indices = range(classNames.length).map(String);
  const modelClassNames = typeof labels === 'string' ? await readClassNames(labels) : labels;
  return mapLabels({ labels: indices, outputs: indices.length, dataClassNames: classNames, modelClassNames });
}

/** Loads a model and settles how it is fed and read. `labels` are the material's, as its outputs. */
async function targetOf(
  bench: Bench,
  config: ModelConfig,
): Promise<{ target: Target; labels: number[]; origin: string }> {
  const { lab, collection, material } = bench;
  const domain = domainNamed(collection.domain);
  const model = await storeModel(lab.store, config.path, domain.companionFiles);
  const name = config.name ?? basename(config.path, extname(config.path));
  const { signature, folder } = await lab.session({ model, name });
  const conventions = await domain.inherit({ config, name, folder, signature }, collection.preprocessing, bench.detect);
  const sameOutput = signature.outputs.find(
    ({ name, type }) => name === collection.model.output && type?.startsWith('float'),
  );
  const output = scoreOutput(signature, name, config.output ?? sameOutput?.name);
  const base = { name, domain: collection.domain, model, output };
  const [view] = conventions.views;

  const size = conventions.encodings.length > 1 ? domain.budget(view).probeSamples : SCORE_KIND_SAMPLES;
  const places = ranked(range(material.labels.length), (place) => deriveSeed('probe', place)).slice(0, size);
  const samples = await refitted({ ...base, view }, await material.clean(places));
  const [row] = await lab.outputs({ ...base, view, encoding: conventions.encodings[0] }, samples.slice(0, 1));
  const classes = classCount(row.length);
  if (classes !== collection.classNames.length) {
    throw new UserError(
      `${name} has ${classes} classes, and the collection has ${collection.classNames.length}. Pass a model for the same task as ${collection.model.name}.`,
    );
  }
  const mapping = await classMapping(collection, config);
  const labels = material.labels.map((label) => mapping.outputOf[label]);
  const isOwnOutput = model.files[model.main] === collection.model.sha256 && output === collection.model.output;
  const { encoding, scores } = await detectInput(
    lab,
    { ...conventions, domain, base, classes, mapLabels: () => mapping },
    { samples, labels: places.map((place) => labels[place]), positions: places },
    { data: bench.data, scores: config.scores ?? (isOwnOutput ? collection.model.scores : undefined) },
  );
  const { classNames, outputOf } = mapping;
  const target = {
    ...base,
    view,
    encoding,
    scores,
    classNames,
    outputOf: Object.entries(outputOf),
    dataset: material.sha256,
  };
  return { target, labels, origin: conventions.origin };
}

/** A model that guesses has next to nothing to flip, and would pass any gate. */
function checkNotGuessing(target: Target, labels: number[], predictions: number[], data: DataConfig): string | null {
  if (labels.every((label, place) => label !== predictions[place]) && data.minAccuracy === 0) {
    throw new UserError(
      `${target.name} gets no clean sample right, so it has no flip rate. Check the model and its preprocessing.`,
    );
  }
  try {
    return checkAccuracy(target, labels, predictions, data.minAccuracy);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(
      `${error.message} In a replay, --detect finds a model's own preprocessing, and --set states it (mean=..., labels=...).`,
    );
  }
}

export async function scoreModel(bench: Bench, config: ModelConfig): Promise<ModelScores> {
  const { lab, collection, material } = bench;
  const { target, labels, origin } = await targetOf(bench, config);
  const query = async (samples: unknown[]): Promise<Float64Array[]> =>
    lab.probabilities(target, await refitted(target, samples));

  const predictions: number[] = [];
  const margins: number[] = [];
  for (const places of slicesOf(range(labels.length), target)) {
    for (const row of await query(await material.clean(places))) {
      predictions.push(argmax(row));
      margins.push(Number(marginOf(row).toFixed(3)) || 0);
    }
  }
  const warning = checkNotGuessing(target, labels, predictions, bench.data);
  const right = labels.map((label, place) => Number(label === predictions[place]));

  const challenges: ModelScores['challenges'] = [];
  for (const challenge of collection.challenges) {
    const flipped = labels.map(() => 0);
    let changed = 0;
    for await (const { places, samples } of material.changed(challenge, margins)) {
      changed += places.length;
      const eligible = range(places.length).filter((i) => right[places[i]]);
      const rows = await query(eligible.map((i) => samples[i]));
      for (const [row, i] of eligible.entries()) {
        flipped[places[i]] = Number(argmax(rows[row]) !== labels[places[i]] || rows[row].some(Number.isNaN));
      }
    }
    const flips = rate(sum(flipped), sum(right)) as Rate;
    const { id, description, family, flipRate: collectionFlipRate } = challenge;
    challenges.push({
      id,
      description,
      family,
      flipRate: flips.value,
      flips,
      collectionFlipRate,
      changed,
      flipped: flipped.join(''),
    });
  }
  const clean = rate(sum(right), right.length) as Rate;
  const fed = domainNamed(target.domain).describeInput(target.view, target.encoding);
  const idle = challenges
    .filter(({ changed }) => changed === 0)
    .map(({ id }) => `Challenge ${id} has no valid change on these samples.`);
  return {
    model: { name: target.name, sha256: target.model.files[target.model.main], preprocessing: `${origin}: ${fed}` },
    cleanAccuracy: clean.value,
    clean,
    right: right.join(''),
    worstFlipRate: Math.max(...challenges.map(({ flipRate }) => flipRate)),
    challenges,
    warnings: [...material.warnings, ...(warning ? [warning] : []), ...idle],
  };
}
