import type { RunConfig } from '../core/config/schema.js';
import type { Recipe } from '../core/recipes/recipe.js';
import type { RunRequest } from '../core/run/run.js';
import type { Baseline, Hash } from '../core/samples/target.js';
import { LoadCache } from '../system/cache.js';
import type { ArtifactStore } from './artifacts.js';
import { rejectedRecipes } from './changes.js';
import type { Database } from './database.js';
import { kinds, type Prepared } from './kinds.js';
import { StoredResults } from './results.js';
import type { RunRow } from './runs.js';

const baselines = new LoadCache<Baseline>(16);

/** All that is stored of one run, under the revision that its row had when it was read. */
export class StoredRun {
  readonly runId: string;
  readonly request: RunRequest;
  readonly config: RunConfig;
  readonly results: StoredResults;

  constructor(
    readonly db: Database,
    readonly store: ArtifactStore,
    readonly run: RunRow,
  ) {
    this.runId = run.id;
    this.request = run.request;
    this.config = run.request.config;
    this.results = new StoredResults(db, run.id, run.revision);
  }

  prepared(): Promise<Prepared> {
    return this.results.need(kinds.prepared);
  }

  baseline(hash: Hash): Promise<Baseline> {
    return baselines.get(hash, () => this.store.getJson<Baseline>(hash));
  }

  baselines(hashes: Hash[]): Promise<Baseline[]> {
    return Promise.all(hashes.map((hash) => this.baseline(hash)));
  }

  /** Those that a person has rejected, in this run or on any night of its schedule. */
  rejectedRecipes(): Promise<Recipe[]> {
    return rejectedRecipes(this.db, this.run);
  }
}
