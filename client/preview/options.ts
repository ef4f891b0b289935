import { loadModel } from '../../activities/run/model-request.js';
import type { RunConfig } from '../../core/config/schema.js';
import type { RunRequest } from '../../core/run/run.js';
import { type ConfigSource, readConfig } from '../../engine/config-file.js';
import type { Engine } from '../../engine/engine.js';
import { withTaskFound } from '../../engine/find-task.js';

export interface PreviewOptions extends Omit<ConfigSource, 'models'> {
  /** Default: the config's first. */
  model?: string;
  /** A folder, or a .png or .html file, to draw to. Default: nothing is drawn. */
  out?: string;
  /** A module with your own operators. Default: AEB_OPERATORS. */
  operatorModule?: string;
}

/** Gives `preview` the config, with its first model alone. */
export async function withPreviewConfig<T>(
  { model, ...source }: PreviewOptions,
  preview: (config: RunConfig) => Promise<T>,
  absentModel?: string,
): Promise<T> {
  const given = await readConfig({ ...source, models: model === undefined ? [] : [model] });
  return withTaskFound(given, (config) => preview({ ...config, models: config.models.slice(0, 1) }), absentModel);
}

export async function previewRequest(
  { store }: Engine<'store'>,
  config: RunConfig,
  log?: (line: string) => void,
): Promise<RunRequest> {
  return { config, models: [await loadModel(store, config.models[0], config, log)], inherited: [], collected: [] };
}
