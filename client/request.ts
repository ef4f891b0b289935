import { loadModel, withUniqueName } from '../activities/model-request.js';
import { readCollection } from '../collections/format/manifest.js';
import type { RunConfig } from '../core/config/schema.js';
import type { Recipe } from '../core/recipes/recipe.js';
import type { RunRequest } from '../core/run/run.js';
import type { Engine } from '../engine/engine.js';
import { prepareForWorkers } from '../engine/prepare/for-workers.js';
import { preflight } from '../engine/prepare/prepare.js';

async function recipesIn(folders: string[]): Promise<Recipe[]> {
  const collections = await Promise.all(folders.map(readCollection));
  return collections.flatMap(({ challenges }) => challenges.map(({ recipe }) => recipe));
}

/** At most one line a second. */
function throttled(log: (line: string) => void): (progress: string) => void {
  let shownAt = 0;
  return (progress) => {
    if (Date.now() - shownAt < 1000) return;
    shownAt = Date.now();
    log(`Storing the data for the workers: ${progress}`);
  };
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
    models.push(
      withUniqueName(
        await loadModel(engine.store, model, config, log),
        models.map(({ name }) => name),
      ),
    );
  }
  const inherited = await recipesIn(config.search.startFrom);
  const request = { config, models, inherited, collected: await recipesIn(config.search.novelAgainst) };
  try {
    await preflight(engine, request);
    if (!storeData) return request;
    return { ...request, staged: await prepareForWorkers(engine, request, throttled(log)) };
  } finally {
    engine.models.close();
  }
}
