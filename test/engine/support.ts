import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { checkedRequest } from '../../client/request.js';
import { type Baseline, isHeldOut, type Target } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import { ArtifactStore } from '../../db/artifacts.js';
import { encodePng } from '../../domains/image/read/codec.js';
import { loadConfig } from '../../engine/config-file.js';
import { createEngine, type Engine } from '../../engine/engine.js';
import { cleanPass } from '../../engine/jobs/scoring.js';
import { prepare } from '../../engine/prepare/prepare.js';
import { accuracyOf } from '../../tasks/classification/label-fit.js';
import { cleanTruths } from '../../tasks/judge.js';
import { pixelsOf } from '../support/onnx-models.js';
import { folderWith } from '../support/scratch-files.js';

export type Files = Record<string, string | Uint8Array>;

export function engineIn(folder: string, provider = 'cpu'): Engine {
  const engine = createEngine(new ArtifactStore(join(folder, 'store')), { provider });
  onTestFinished(() => engine.models.close());
  return engine;
}

/** Takes a config in `folder` through the checks and the preparation that a run begins with. */
export async function prepareIn(folder: string, engine = engineIn(folder), set: string[] = []) {
  const request = await checkedRequest(await loadConfig({ config: join(folder, 'aeb.json'), set }), engine);
  const progress: string[] = [];
  const { prepared, notes } = await prepare(engine, request, (line) => progress.push(line));
  const [target] = prepared.targets;
  return { engine, prepared, target, notes, progress, said: notes.map(({ text }) => text).join('\n') };
}

/** By default the model is `model.onnx` and the data `x_test.npy`. */
export function projectWith(files: Files, config: object = {}): string {
  return folderWith({ ...files, 'aeb.json': JSON.stringify({ models: 'model.onnx', data: 'x_test.npy', ...config }) });
}

export const prepareWith = (files: Files, config?: object) => prepareIn(projectWith(files, config));

/** The clean pass over the first `most` samples. */
export async function baselineOf(engine: Engine, target: Target, most = Infinity): Promise<Baseline> {
  const { index } = (await engine.datasets.open(target)).dataset;
  const keys = index.keys.slice(0, most);
  const scored = await cleanPass(engine, { target, samples: range(keys.length) });
  return {
    target,
    keys,
    heldOut: keys.map((key) => isHeldOut(key, 0)),
    labels: cleanTruths(target, index.labels.slice(0, most), scored.predictions),
    ...scored,
  };
}

export async function cleanAccuracy(
  { engine, target }: { engine: Engine; target: Target },
  most?: number,
): Promise<number> {
  const { labels, predictions } = await baselineOf(engine, target, most);
  return accuracyOf(labels, predictions);
}

/** PNG files under `images/`, in folders named by class number. */
export async function classFolders(classes: number, count: number): Promise<Files> {
  const entries = range(count).map(async (n) => [
    `images/${n % classes}/${n}.png`,
    await encodePng({ width: 8, height: 8, channels: 3, data: pixelsOf(n % classes, n) }),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

export const within = (folder: string, files: Files): Files =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]));
