import { range } from '../core/util/arrays.js';
import type { ArtifactStore } from '../db/artifacts.js';
import type { Resources } from '../domains/domain.js';
import { LoadedBaselines } from './loaded/baselines.js';
import { LoadedDatasets } from './loaded/datasets.js';
import { LoadedModels, type ModelSettings } from './loaded/models.js';

interface Parts {
  store: ArtifactStore;
  /** The store as a domain sees it. */
  resources: Resources;
  models: LoadedModels;
  datasets: LoadedDatasets;
  baselines: LoadedBaselines;
}

/** What one process has loaded. A function names the parts that it needs, as in `Engine<'models' | 'datasets'>`. */
export type Engine<Part extends keyof Parts = keyof Parts> = Pick<Parts, Part>;

/** Each part loads on first use, and keeps only the latest few. */
export function createEngine(store: ArtifactStore, settings: ModelSettings & { operatorModule?: string } = {}): Engine {
  const models = new LoadedModels(store, settings, async (target, most): Promise<unknown[]> => {
    const source = await datasets.open(target);
    return source.read(range(Math.min(most, source.dataset.index.keys.length)));
  });
  const { resources } = models;
  const datasets = new LoadedDatasets(store, resources, settings.operatorModule);
  return { store, resources, models, datasets, baselines: new LoadedBaselines(store) };
}
