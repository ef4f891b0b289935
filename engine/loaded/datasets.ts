import type { Hash, Target } from '../../core/samples/target.js';
import { chunks } from '../../core/util/arrays.js';
import { deriveSeed } from '../../core/util/random.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { Dataset } from '../../db/dataset.js';
import type { ChangeInput, Domain, Operators, Resources } from '../../domains/domain.js';
import { domainNamed } from '../../domains/index.js';
import { LoadCache } from '../../system/cache.js';
import { keyedBy } from './keys.js';

/** A dataset's samples in one view, ready to be changed. */
export class LoadedDataset {
  constructor(
    readonly dataset: Dataset,
    readonly domain: Domain,
    readonly operators: Operators<unknown>,
    private readonly view: unknown,
  ) {}

  read(samples: number[]): unknown[] {
    return this.dataset.read(samples).map((bytes) => this.domain.read.decode(bytes, this.view));
  }

  /** Seeds follow from a sample's content, so it changes alike wherever and whenever it is met. */
  inputs(samples: number[], seed: number, donorsOf: (sample: number) => number[]): ChangeInput<unknown>[] {
    return this.read(samples).map((sample, i) => {
      const own = deriveSeed(seed, this.dataset.index.keys[samples[i]]);
      const donor = (): unknown => {
        const donors = donorsOf(samples[i]);
        const place = own % donors.length;
        return this.read([donors[donors[place] === samples[i] ? (place + 1) % donors.length : place]])[0];
      };
      return { sample, label: this.dataset.index.labels[samples[i]], seed: own, sharedSeed: seed, donor };
    });
  }
}

const viewKey = keyedBy<Pick<Target, 'view'>>(({ view }) => JSON.stringify(view));

export class LoadedDatasets {
  private readonly datasets = new LoadCache<LoadedDataset>(8);

  constructor(
    private readonly store: ArtifactStore,
    private readonly resources: Resources,
    private readonly operatorModule?: string,
  ) {}

  operators({ domain, view }: Pick<Target, 'domain' | 'view'>): Promise<Operators<unknown>> {
    return domainNamed(domain).change.operators(view, this.operatorModule, this.resources);
  }

  open(target: Pick<Target, 'domain' | 'view' | 'dataset'>, dataset: Hash = target.dataset): Promise<LoadedDataset> {
    return this.datasets.get(`${dataset} ${viewKey(target)}`, async () => {
      const operators = await this.operators(target);
      return new LoadedDataset(
        await Dataset.open(this.store, dataset),
        domainNamed(target.domain),
        operators,
        target.view,
      );
    });
  }
}

/** Samples are read and changed a few batches at a time, which bounds memory whatever their number. */
export function slicesOf<T>(items: T[], target: Pick<Target, 'domain' | 'view'>): T[][] {
  return chunks(items, 4 * domainNamed(target.domain).budget(target.view).batch);
}
