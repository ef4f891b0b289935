import type { ModelToFeed } from '../domain.js';
import type { ModelOptions } from './options.js';
import { PREPROCESSOR_CONFIG, readPreprocessorConfig } from './preprocessor-config.js';

export type DescribedModel = Omit<ModelToFeed, 'config'>;

/** What a model's own files say about its input, and which of them does. */
export async function ownSettings(model: DescribedModel): Promise<{ settings: ModelOptions; source: string } | null> {
  const settings = await readPreprocessorConfig(model.folder, model.name);
  return settings && { settings, source: PREPROCESSOR_CONFIG };
}
