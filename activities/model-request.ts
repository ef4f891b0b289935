import { basename, dirname, extname } from 'node:path';
import { findCompanion, findModelFiles } from '../compute/onnx/model-files.js';
import type { ModelConfig, RunConfig } from '../core/config.js';
import { UserError } from '../core/errors.js';
import type { RunRequest } from '../core/run.js';
import type { ArtifactStore } from '../db/artifacts.js';
import { domainNamed } from '../domains/index.js';
import { readClassNames } from '../domains/labels.js';
import { localModelPath, storeModel } from './model-files.js';

export type RequestedModel = RunRequest['models'][number];

function nameOf(folder: string, main: string): string {
  const stem = basename(main, extname(main));
  // Hugging Face calls every model model.onnx, often in a folder called onnx.
  return stem !== 'model' ? stem : basename(basename(folder) === 'onnx' ? dirname(folder) : folder) || stem;
}

/** The names that the user gave, else those in a Hugging Face `config.json` beside the model. */
async function classNamesOf(given: ModelConfig['labels'], folder: string): Promise<string[] | undefined> {
  if (given) return typeof given === 'string' ? readClassNames(given) : given;
  const beside = await findCompanion(folder, 'config.json');
  if (!beside) return undefined;
  return readClassNames(beside).catch((error: unknown) => {
    if (error instanceof UserError) return undefined;
    throw error;
  });
}

/** Takes from the user's files all that a run needs of one model. */
export async function loadModel(
  store: ArtifactStore,
  model: ModelConfig,
  config: RunConfig,
  log?: (line: string) => void,
): Promise<RequestedModel> {
  const path = await localModelPath(model.path, config.domain, log);
  const { folder, main, classNames } = await findModelFiles(path);
  return {
    name: model.name ?? nameOf(folder, main),
    stored: await storeModel(store, path, domainNamed(config.domain).companionFiles),
    classNames: (await classNamesOf(model.labels ?? config.data.labels, folder)) ?? classNames,
  };
}

export function withUniqueName(model: RequestedModel, taken: string[]): RequestedModel {
  let name = model.name;
  for (let n = 2; taken.includes(name); n++) name = `${model.name}-${n}`;
  return { ...model, name };
}
