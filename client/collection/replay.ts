import { rmSync } from 'node:fs';
import { mkdtemp, open, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Lab } from '../../activities/jobs/lab.js';
import { localModelPath } from '../../activities/model-files.js';
import { isHubName } from '../../compute/hub.js';
import { findModelFiles } from '../../compute/onnx/model-files.js';
import { UserError } from '../../core/errors.js';
import { sha256 } from '../../core/hash.js';
import { bootstrapMean, bootstrapRatioDifference, type Estimate } from '../../core/statistics/index.js';
import { ArtifactStore } from '../../db/artifacts.js';
import { loadConfig } from '../config-file.js';
import { holdsTasks, readTaskCollection } from '../tasks/manifest.js';
import { scoreAgents } from '../tasks/replay.js';
import { loadArtifacts } from './artifacts.js';
import { baselineChecks, cleanInBoth, limitChecks } from './gate.js';
import { type Collection, readCollection } from './manifest.js';
import { recipeMaterial, storedMaterial } from './material.js';
import {
  type ModelScores,
  REPLAY_FORMAT_VERSION,
  type ReplayResult,
  readEarlierReplay,
  type Scope,
} from './replay-result.js';
import { scoreModel } from './score-model.js';

export interface ScoringOptions {
  /** A folder that `aeb export` wrote. */
  collection: string;
  /** Labelled data to apply the recipes to. Default: the stored samples are scored. */
  data?: string | string[];
  /** `mean=0.5` and the other keys of a model, for every model; `models.1.mean=0.5` for one; `data.KEY=...`. */
  set?: string[];
  /** Find each model's own preprocessing by clean accuracy. Default: it inherits the collection's. */
  detect?: boolean;
  /** A module with your own operators, if the recipes use any. Default: AEB_OPERATORS. */
  operatorModule?: string;
}

export interface ReplayOptions extends ScoringOptions {
  model: string;
  /** 0 to 1. The gate fails if any challenge flips more. */
  maxFlipRate?: number;
  /** An ONNX model, or an earlier result as a JSON file. The gate fails if the model is worse beyond noise. */
  baseline?: string;
}

export interface ModelComparison extends Scope {
  models: ModelScores[];
  /** Each later model less the first, with paired 95% intervals. */
  differences: {
    model: string;
    cleanAccuracy: Estimate | null;
    challenges: { id: string; flipRate: Estimate | null }[];
  }[];
}

/** A lab whose store is gone afterwards, also when the process exits half-way. */
export async function withScratchLab<T>(
  operatorModule: string | undefined,
  work: (lab: Lab) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'aeb-scratch-'));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  const module = operatorModule || process.env.AEB_OPERATORS;
  const lab = new Lab(new ArtifactStore(folder), {
    provider: 'cpu',
    operatorModule: module ? resolve(module) : undefined,
  });
  try {
    return await work(lab);
  } finally {
    lab.close();
    process.off('exit', remove);
    remove();
  }
}

/** Spells out settings such as `mean=0.5` for the models at `places`. */
function settingsFor(places: number[], set: string[]): string[] {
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
  setFor = [...paths.keys()],
): Promise<{ scope: Scope; models: ModelScores[] }> {
  const data = [options.data ?? []].flat();
  const folder = resolve(options.collection);
  const config = await loadConfig({
    config: { domain: collection.domain },
    models: paths,
    data: data.length > 0 ? data : folder,
    set: settingsFor(setFor, options.set ?? []),
  });
  for (const model of config.models) {
    if (isHubName(model.path)) model.name ??= model.path.replace(/^.*?\/|[@#].*$/g, '');
    model.path = await localModelPath(model.path, config.domain);
    await findModelFiles(model.path);
  }
  return withScratchLab(options.operatorModule, async (lab) => {
    await loadArtifacts(folder, lab, collection);
    const material =
      data.length > 0 ? await recipeMaterial(lab, collection, config.data) : await storedMaterial(folder, collection);
    const bench = { lab, collection, material, data: config.data, detect: options.detect ?? false };
    const models: ModelScores[] = [];
    for (const model of config.models) {
      const scores = await scoreModel(bench, model);
      if (models.some((other) => other.model.name === scores.model.name)) scores.model.name += `-${models.length + 1}`;
      models.push(scores);
      lab.close();
    }
    const { name, runId, digest, minFidelity } = collection;
    const scope: Scope = {
      formatVersion: REPLAY_FORMAT_VERSION,
      collection: { name, runId, digest, minFidelity },
      samples: { source: material.source, count: material.labels.length, sha256: material.sha256 },
    };
    return { scope, models };
  });
}

/** By name, else by content: a redirected `--json` may be called anything. */
async function isEarlierReplay(path: string): Promise<boolean> {
  if (/\.json$/i.test(path)) return true;
  const file = await open(path).catch(() => null);
  const start = await file
    ?.read(Buffer.alloc(1))
    .catch(() => null)
    .finally(() => file.close());
  // An opening brace, or a byte order mark.
  return [0x7b, 0xef, 0xfe, 0xff].includes(start?.buffer[0] ?? 0);
}

async function isOwnModel(collection: Collection, path: string): Promise<boolean> {
  const { folder, main } = await findModelFiles(await localModelPath(path, collection.domain));
  return sha256(await readFile(join(folder, main))) === collection.model.sha256;
}

/** A collection of either kind. */
interface Opened {
  digest: string;
  seed: number;
  /** With `isBaseline`, the second model is the one that a gate holds the first against. */
  score(models: string[], isBaseline: boolean): ReturnType<typeof scoreModels>;
}

async function openCollection(options: ScoringOptions): Promise<Opened> {
  if (await holdsTasks(options.collection)) {
    if (options.data || options.detect)
      throw new UserError(`${options.collection} holds generated tasks. Leave out --data and --detect.`);
    const collection = await readTaskCollection(options.collection);
    return {
      ...collection,
      score: (agents, isBaseline) =>
        scoreAgents(collection, agents, settingsFor(isBaseline ? [0] : [...agents.keys()], options.set ?? [])),
    };
  }
  const collection = await readCollection(options.collection);
  return {
    ...collection,
    async score(paths, isBaseline) {
      // How to feed the collection's own model is known, whatever the new one needs.
      const setFor = isBaseline && (await isOwnModel(collection, paths[1])) ? [0] : undefined;
      return scoreModels(collection, options, paths, setFor);
    },
  };
}

/** Scores a model on an exported collection, with no service running. A mistake throws a `UserError`. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  const { model, baseline, maxFlipRate } = options;
  if (maxFlipRate !== undefined && !(maxFlipRate >= 0 && maxFlipRate <= 1)) {
    throw new UserError(`The highest flip rate is a share from 0 to 1, not ${maxFlipRate}. Write 25% as 0.25.`);
  }
  const collection = await openCollection(options);
  const earlier =
    baseline !== undefined && (await isEarlierReplay(baseline)) ? await readEarlierReplay(baseline) : null;
  if (earlier && earlier.collection.digest !== collection.digest) {
    throw new UserError(
      `${baseline} is a replay of another collection (run ${earlier.collection.runId}). Replay its model on this one.`,
    );
  }
  const paths = baseline === undefined || earlier ? [model] : [model, baseline];
  const { scope, models } = await collection.score(paths, paths.length > 1);
  const [scores] = models;
  const before: ModelScores | undefined = earlier ?? models[1];
  const paired = !earlier || earlier.samples.sha256 === scope.samples.sha256;
  const checks = [
    ...(maxFlipRate === undefined ? [] : limitChecks(scores, maxFlipRate)),
    ...(before ? baselineChecks(scores, before, paired) : []),
  ];
  return {
    ...scope,
    passed: checks.every(({ passed }) => passed),
    checks,
    baseline: before ? { name: before.model.name, sha256: before.model.sha256, paired } : null,
    ...scores,
  };
}

/** Scores several models on the same samples of a collection. */
export async function compareModels(options: ScoringOptions & { models: string[] }): Promise<ModelComparison> {
  if (options.models.length < 2)
    throw new UserError('A comparison needs two models or more. Repeat --model, or use "aeb replay" for one.');
  const collection = await openCollection(options);
  const { scope, models } = await collection.score(options.models, false);
  const numbers = (bits: string): number[] => Array.from(bits, Number);
  const flipsOf = ({ right, challenges }: ModelScores, place: number): { hits: number[]; eligible: number[] } => ({
    hits: numbers(challenges[place].flipped),
    eligible: numbers(challenges[place].counted ?? right),
  });
  const [first, ...later] = models;
  const differences = later.map((scores) => ({
    model: scores.model.name,
    cleanAccuracy: bootstrapMean(
      cleanInBoth(scores, first).map((i) => Number(scores.right[i]) - Number(first.right[i])),
      collection.seed,
    ),
    challenges: scores.challenges.map(({ id }, place) => ({
      id,
      flipRate: bootstrapRatioDifference(flipsOf(scores, place), flipsOf(first, place), collection.seed),
    })),
  }));
  return { ...scope, models, differences };
}
