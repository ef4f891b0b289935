import { basename, dirname, extname } from 'node:path';
import type { ModelConfig, RunConfig } from '../../core/config/schema.js';
import type { RunRequest } from '../../core/run/run.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { domainNamed } from '../../domains/index.js';
import { localModelPath, storeModel } from '../../engine/model-files.js';
import { statedClassNames } from '../../engine/model-statement.js';
import { charsetOf } from '../../files/charset.js';
import { readClassNames } from '../../files/class-names.js';
import { findModelFiles } from '../../models/onnx/model-files.js';
import { taskOf } from '../../tasks/index.js';

export type RequestedModel = RunRequest['models'][number];

function nameOf(folder: string, main: string): string {
  const stem = basename(main, extname(main));
  // Hugging Face calls every model model.onnx, often in a folder called onnx.
  return stem !== 'model' ? stem : basename(basename(folder) === 'onnx' ? dirname(folder) : folder) || stem;
}

/** Takes from the user's files all that a run needs of one model. */
export async function loadModel(
  store: ArtifactStore,
  model: ModelConfig,
  config: RunConfig,
  log?: (line: string) => void,
): Promise<RequestedModel> {
  const path = await localModelPath(model.path, config.domain, log);
  const { folder, main } = await findModelFiles(path);
  const name = model.name ?? nameOf(folder, main);
  const [given, stated] = [
    model.labels ?? config.data.labels,
    await statedClassNames(path, name, model, taskOf(config)),
  ];
  return {
    name,
    stored: await storeModel(store, path, domainNamed(config.domain).preprocess.companionFiles),
    classNames: (typeof given === 'string' ? await readClassNames(given, charsetOf(config.data)) : given) ?? stated,
  };
}

export function withUniqueName(model: RequestedModel, taken: string[]): RequestedModel {
  let name = model.name;
  for (let n = 2; taken.includes(name); n++) name = `${model.name}-${n}`;
  return { ...model, name };
}
