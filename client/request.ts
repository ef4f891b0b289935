import { loadModel, withUniqueName } from '../activities/run/model-request.js';
import { readCollection } from '../collections/format/manifest.js';
import type { RunConfig } from '../core/config/schema.js';
import type { Recipe } from '../core/recipes/recipe.js';
import type { RunRequest } from '../core/run/run.js';
import type { Engine } from '../engine/engine.js';
import { prepareForWorkers } from '../engine/prepare/for-workers.js';
import { preflight } from '../engine/prepare/preflight.js';
import { throttled } from '../system/throttle.js';

async function recipesIn(folders: string[]): Promise<Recipe[]> {
  const collections = await Promise.all(folders.map(readCollection));
  return collections.flatMap(({ challenges }) => challenges.map(({ recipe }) => recipe));
}

/**
 * Copies the models into the store and tries them on the data, so that a mistake shows before any run exists.
 * With `storeData`, for workers on other machines, the data goes into the store too.
 */
export async function checkedRequest(
  config: RunConfig,
  engine: Engine<'store' | 'resources' | 'models' | 'datasets'>,
  { storeData = false, log = (_line: string): void => {} } = {},
): Promise<RunRequest> {
  const models: RunRequest['models'] = [];
  for (const model of config.models) {
    const taken = models.map(({ name }) => name);
    models.push(withUniqueName(await loadModel(engine.store, model, config, log), taken));
  }
  const inherited = await recipesIn(config.search.startFrom);
  const request = { config, models, inherited, collected: await recipesIn(config.search.novelAgainst) };
  const ended = new AbortController();
  try {
    await preflight(engine, request);
    if (!storeData) return request;
    const report = throttled((progress) => log(`Storing the data for the workers: ${progress}`), 1000, ended.signal);
    return { ...request, staged: await prepareForWorkers(engine, request, report) };
  } finally {
    ended.abort();
    engine.models.close();
  }
}
