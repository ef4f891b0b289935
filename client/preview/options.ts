import { loadModel } from '../../activities/run/model-request.js';
import type { RunConfig } from '../../core/config/schema.js';
import type { RunRequest } from '../../core/run/run.js';
import { type ConfigSource, loadConfig } from '../../engine/config-file.js';
import type { Engine } from '../../engine/engine.js';

export interface PreviewOptions extends Omit<ConfigSource, 'models'> {
  /** Default: the config's first. */
  model?: string;
  /** A folder, or a .png or .html file, to draw to. Default: nothing is drawn. */
  out?: string;
  /** A module with your own operators. Default: AEB_OPERATORS. */
  operatorModule?: string;
}

/** The config, with its first model alone. */
export async function previewConfig({ model, ...source }: PreviewOptions, absentModel?: string): Promise<RunConfig> {
  const config = await loadConfig({ ...source, models: model === undefined ? [] : [model] }, absentModel);
  return { ...config, models: config.models.slice(0, 1) };
}

export async function previewRequest(
  { store }: Engine<'store'>,
  config: RunConfig,
  log?: (line: string) => void,
): Promise<RunRequest> {
  return { config, models: [await loadModel(store, config.models[0], config, log)], inherited: [], collected: [] };
}
