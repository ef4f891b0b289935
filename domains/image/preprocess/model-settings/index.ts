import { MODEL_CONFIG, readModelConfig } from '../../../../models/companions.js';
import type { ModelToFeed } from '../../../domain.js';
import { modelOptions } from '../../options.js';
import type { InputShape } from '../input-shape.js';
import { statedSize, timmSettings } from './model-config.js';
import { PREPROCESSOR_CONFIG, readPreprocessorConfig } from './preprocessor-config.js';
import type { Settings } from './settings.js';

export type { Settings, Sides } from './settings.js';
export type DescribedModel = Omit<ModelToFeed, 'config'>;

export const SETTINGS_FILES = [PREPROCESSOR_CONFIG, MODEL_CONFIG];

/** What an ONNX file's metadata says. Ultralytics writes `imgsz` as `[224, 224]`, and feeds all its models of a task alike. */
function metadataSettings({ imgsz = '', author, task }: Record<string, string> = {}): Settings | null {
  const sides = imgsz.match(/\d+/g)?.map(Number) ?? [];
  const { data: size } = modelOptions.shape.size.safeParse(sides.length === 1 ? sides[0] : sides);
  if (!size) return null;
  if (author !== 'Ultralytics') return { size };
  const levels = { scale: 1 / 255, mean: 0, std: 1, channelOrder: 'rgb' } as const;
  if (task === 'detect') return { size, letterbox: 'centre', ...levels };
  if (task !== 'classify') return { size };
  const resize = new Set(sides).size === 1 ? sides[0] : size;
  return { size, resize, interpolation: 'bilinear', ...levels };
}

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
