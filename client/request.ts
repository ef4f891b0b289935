import { loadModel, withUniqueName } from '../activities/model-request.js';
import { readCollection } from '../collections/manifest.js';
import type { RunConfig } from '../core/config/schema.js';
import type { Recipe } from '../core/recipes/recipe.js';
import type { RunRequest } from '../core/run/run.js';
import type { Lab } from '../engine/lab.js';
import { preflight } from '../engine/prepare.js';
import { stage } from '../engine/staged.js';
import { ClientLab } from './backend.js';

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
 * Where the workers may be on other machines, the data goes into the store too, unless `staging` is false.
 */
export async function checkedRequest(config: RunConfig, lab: Lab, { staging = true } = {}): Promise<RunRequest> {
  const models: RunRequest['models'] = [];
  for (const model of config.models) {
    models.push(
      withUniqueName(
        await loadModel(lab.store, model, config, lab.log),
        models.map(({ name }) => name),
      ),
    );
  }
  const inherited = await recipesIn(config.search.startFrom);
  const request = { config, models, inherited, collected: await recipesIn(config.search.novelAgainst) };
  try {
    await preflight(lab, request);
    if (!(staging && lab instanceof ClientLab && lab.workersMayBeRemote)) return request;
    return { ...request, staged: await stage(lab, request, throttled(lab.log)) };
  } finally {
    lab.close();
  }
}
