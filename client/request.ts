import { basename, dirname, extname, join } from 'node:path';
import type { Lab } from '../activities/jobs/lab.js';
import { preflight } from '../activities/jobs/prepare.js';
import { stage } from '../activities/jobs/staged.js';
import { storeModel } from '../activities/models.js';
import { findModelFiles, isFile } from '../compute/onnx/model-files.js';
import type { ModelConfig, RunConfig } from '../core/config.js';
import { UserError } from '../core/errors.js';
import type { Recipe } from '../core/recipe.js';
import type { RunRequest } from '../core/run.js';
import { domainNamed } from '../domains/index.js';
import { readClassNames } from '../domains/labels.js';
import { ClientLab } from './backend.js';
import { readCollection } from './collection/manifest.js';

async function nameOf(model: ModelConfig): Promise<string> {
  const { folder, main } = await findModelFiles(model.path);
  const stem = basename(main, extname(main));
  // Hugging Face calls every model model.onnx, often in a folder called onnx.
  return (
    model.name ?? (stem !== 'model' ? stem : basename(basename(folder) === 'onnx' ? dirname(folder) : folder) || stem)
  );
}

/** The names that the user gave, else those in a Hugging Face `config.json` beside the model. */
async function classNamesOf(model: ModelConfig, config: RunConfig): Promise<string[] | undefined> {
  const given = model.labels ?? config.data.labels;
  if (given) return typeof given === 'string' ? readClassNames(given) : given;
  const beside = join((await findModelFiles(model.path)).folder, 'config.json');
  if (!(await isFile(beside))) return undefined;
  return readClassNames(beside).catch((error: unknown) => {
    if (error instanceof UserError) return undefined;
    throw error;
  });
}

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
    const name = await nameOf(model);
    models.push({
      name: models.some((other) => other.name === name) ? `${name}-${models.length + 1}` : name,
      stored: await storeModel(lab.store, model.path, domainNamed(config.domain).companionFiles),
      classNames: await classNamesOf(model, config),
    });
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
