import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { sha256 } from '../../core/util/hash.js';
import { domainNamed } from '../../domains/index.js';
import { modelConfigOf, readConfig } from '../../engine/config-file.js';
import { withTemporaryEngine } from '../../engine/temporary.js';
import { isHubName } from '../../models/hub.js';
import { findModel } from '../../models/index.js';
import { taskOf } from '../../tasks/index.js';
import { loadArtifacts } from '../format/artifacts.js';
import { type Collection, readCollection } from '../format/manifest.js';
import { type Check, type ModelScores, REPLAY_FORMAT_VERSION, type Scope } from './result.js';
import { samplesFromRecipes, storedSamples } from './sample-set.js';
import { type Standard, scoreModel } from './score-model.js';
import { criterionOf, statedSettings } from './settings.js';

export interface ScoringOptions {
  /** A folder that `aeb export` wrote. */
  collection: string;
  /** Data to apply the recipes to. Default: the stored samples are scored. */
  data?: string | string[];
  /** `mean=0.5` and the other keys of a model, for every model; `models.1.mean=0.5` for one; `data.KEY=...`. */
  set?: string[];
  /** Find each model's own preprocessing by clean accuracy. Default: it inherits the collection's. */
  detect?: boolean;
  /** A module with your own operators, if the recipes use any. Default: AEB_OPERATORS. */
  operatorModule?: string;
}

/** Spells out settings such as `mean=0.5` for the models at `places`. */
export function settingsFor(places: number[], set: string[]): string[] {
  return set.flatMap((setting) =>
    /^\s*(data|models)[.[]/.test(setting) || !setting.includes('=')
      ? [setting]
      : places.map((place) => `models.${place}.${setting.trim()}`),
  );
}

async function scoreModels(
  collection: Collection,
  options: ScoringOptions,
  paths: string[],
  isBaseline: boolean,
  setFor = [...paths.keys()],
): Promise<{ scope: Scope; models: ModelScores[] }> {
  const data = [options.data ?? []].flat();
  const folder = resolve(options.collection);
  const given = await readConfig({
    config: { domain: collection.domain, task: collection.task },
    models: paths,
    data: data.length > 0 ? data : folder,
    set: settingsFor(setFor, options.set ?? []),
  });
  const config = modelConfigOf(given);
  const stated = statedSettings(given, config);
  for (const model of config.models) {
    if (isHubName(model.path)) model.name ??= model.path.replace(/^.*?\/|[@#].*$/g, '');
    await findModel(model.path, {
      companions: domainNamed(config.domain).preprocess.companionFiles,
      config: model,
      domain: config.domain,
    });
  }
  return withTemporaryEngine(options.operatorModule, async (engine) => {
    await loadArtifacts(folder, engine, collection);
    const sampleSet =
      data.length > 0
        ? await samplesFromRecipes(engine, collection, config.data)
        : await storedSamples(folder, collection, engine);
    const reference =
      sampleSet.unlabelled && data.length > 0 ? await storedSamples(folder, collection, engine) : sampleSet;
    const context = { engine, collection, sampleSet, reference, config, detect: options.detect ?? false };
    const models: ModelScores[] = [];
    const task = taskOf(collection);
    // Without labels, the others are held against the answers of the baseline, or else of the first model.
    const needsStandard = sampleSet.unlabelled && !task.classes;
    let standard: Standard | undefined;
    for (const place of needsStandard && isBaseline ? [1, 0] : config.models.keys()) {
      const { scores, answers } = await scoreModel(context, config.models[place], stated[place], standard);
      if (needsStandard) standard ??= answers;
      models[place] = scores;
      engine.models.close();
    }
    for (const [place, { model }] of models.entries())
      if (models.slice(0, place).some((other) => other.model.name === model.name)) model.name += `-${place + 1}`;
    const { name, runId, digest, minFidelity } = collection;
    const { source, labels, unlabelled, clusters } = sampleSet;
    const scope: Scope = {
      formatVersion: REPLAY_FORMAT_VERSION,
      collection: { name, runId, digest, minFidelity, ...(!task.classes && { task: task.name }) },
      samples: {
        source,
        count: labels.length,
        sha256: sampleSet.sha256,
        unlabelled,
        clusters,
        ...criterionOf(collection, stated[0]),
      },
    };
    return { scope, models };
  });
}

async function isOwnModel(collection: Collection, path: string): Promise<boolean> {
  const { files, main } = await findModel(path);
  const file = files[main];
  return sha256(typeof file === 'string' ? await readFile(file) : file) === collection.model.sha256;
}

/** What a replay needs of a collection of any kind. */
export interface OpenedCollection {
  digest: string;
  /** With `isBaseline`, the second model is the one that a gate holds the first against. */
  score(models: string[], isBaseline: boolean): ReturnType<typeof scoreModels>;
  /** In place of `checksOf(now)`, where a pass needs more than the scores. */
  checks?<T extends ModelScores>(checksOf: (now: T) => Check[], now: T, before: ModelScores | null): Check[];
}

export async function openSampleCollection(options: ScoringOptions): Promise<OpenedCollection> {
  const collection = await readCollection(options.collection);
  return {
    ...collection,
    async score(paths, isBaseline) {
      // How to feed the collection's own model is known, whatever the new one needs.
      const setFor = isBaseline && (await isOwnModel(collection, paths[1])) ? [0] : undefined;
      return scoreModels(collection, options, paths, isBaseline, setFor);
    },
  };
}
