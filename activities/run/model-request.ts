import type { ModelConfig, RunConfig } from '../../core/config/schema.js';
import type { RunRequest } from '../../core/run/run.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { domainNamed } from '../../domains/index.js';
import { storeModel } from '../../engine/model-files.js';
import { statedClassNames } from '../../engine/model-statement.js';
import { charsetOf } from '../../files/charset.js';
import { readClassNames } from '../../files/class-names.js';
import { findModel } from '../../models/index.js';
import { taskOf } from '../../tasks/index.js';

export type RequestedModel = RunRequest['models'][number];

/** Takes from the user's files all that a run needs of one model. */
export async function loadModel(
  store: ArtifactStore,
  model: ModelConfig,
  config: RunConfig,
  log?: (line: string) => void,
): Promise<RequestedModel> {
  const { domain } = config;
  const companions = domainNamed(domain).preprocess.companionFiles;
  const found = await findModel(model.path, { companions, log, config: model, domain });
  const name = model.name ?? found.name;
  const [given, stated] = [
    model.labels ?? config.data.labels,
    await statedClassNames(found, name, model, taskOf(config)),
  ];
  return {
    name,
    stored: await storeModel(store, found),
    classNames: (typeof given === 'string' ? await readClassNames(given, charsetOf(config.data)) : given) ?? stated,
  };
}

export function withUniqueName(model: RequestedModel, taken: string[]): RequestedModel {
  let name = model.name;
  for (let n = 2; taken.includes(name); n++) name = `${model.name}-${n}`;
  return { ...model, name };
}
