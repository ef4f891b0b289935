import type { ModelToFeed } from '../../../domain.js';
import type { InputShape } from '../input-shape.js';
import { metadataSettings } from './metadata.js';
import { MODEL_CONFIG, readModelConfig, statedSize, timmSettings } from './model-config.js';
import { PREPROCESSOR_CONFIG, readPreprocessorConfig } from './preprocessor-config.js';
import type { Settings } from './settings.js';

export type { Settings, Sides } from './settings.js';
export type DescribedModel = Omit<ModelToFeed, 'config'>;

export const SETTINGS_FILES = [PREPROCESSOR_CONFIG, MODEL_CONFIG];

/** What a model's own files say about its input, and which of them does. */
export async function ownSettings(
  { folder, name, signature }: DescribedModel,
  shape: InputShape,
): Promise<{ settings: Settings; source: string } | null> {
  const config = await readModelConfig(folder);
  const sources: [string, Settings | null][] = [
    [PREPROCESSOR_CONFIG, await readPreprocessorConfig(folder, name, String(config.model_type ?? ''))],
    [MODEL_CONFIG, timmSettings(config, name, shape)],
    ["the model's metadata", metadataSettings(signature.metadata)],
    [MODEL_CONFIG, statedSize(config)],
  ];
  const [first, ...others] = sources.flatMap(([source, settings]) => (settings ? [{ source, settings }] : []));
  if (!first) return null;
  const size = first.settings.size ?? others[0]?.settings.size;
  return { ...first, settings: { ...first.settings, size } };
}
