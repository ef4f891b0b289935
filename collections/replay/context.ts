import type { RunConfig } from '../../core/config/schema.js';
import type { Engine } from '../../engine/engine.js';
import type { Collection } from '../format/manifest.js';
import type { SampleSet } from './sample-set.js';

export interface ReplayContext {
  engine: Engine;
  collection: Collection;
  sampleSet: SampleSet;
  /** The samples by whose labels a model's preprocessing is found and checked: the stored ones, for unlabelled data. */
  reference: SampleSet;
  config: RunConfig;
  detect: boolean;
}
