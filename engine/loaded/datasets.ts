import type { Step } from '../../core/recipes/operator.js';
import type { Hash, Target } from '../../core/samples/target.js';
import { chunks } from '../../core/util/arrays.js';
import { deriveSeed } from '../../core/util/random.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { Dataset } from '../../db/dataset.js';
import type { ChangeInput, Domain, Operators, Resources } from '../../domains/domain.js';
import { domainNamed } from '../../domains/index.js';
import { noDonor } from '../../domains/operators.js';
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

  async read(samples: number[]): Promise<unknown[]> {
    return (await this.dataset.read(samples)).map((bytes) => this.decode(bytes));
  }

  /**
   * Seeds follow from a sample's content, so it changes alike wherever and whenever it is met. An operator cannot wait
   * for a bucket, so donors are read beforehand, unless `steps` has all that will be applied and none of them borrows.
   */
  async inputs(
    samples: number[],
    seed: number,
    donorsOf: (sample: number) => number[],
    steps?: Step[],
  ): Promise<ChangeInput<unknown>[]> {
    const { keys, labels } = this.dataset.index;
    const seeds = samples.map((sample) => deriveSeed(seed, keys[sample]));
    const { borrows } = this.operators;
    const isBorrowing = borrows && (steps?.some(borrows) ?? true);
    const donors = (isBorrowing ? samples : []).map((sample, i) => {
      const all = donorsOf(sample);
      const place = seeds[i] % all.length;
      return all[all[place] === sample ? (place + 1) % all.length : place];
    });
    const bytes = await this.dataset.read([...samples, ...donors]);
    return samples.map((sample, i) => ({
      sample: this.decode(bytes[i]),
      label: labels[sample],
      seed: seeds[i],
      sharedSeed: seed,
      donor: isBorrowing ? () => this.decode(bytes[samples.length + i]) : noDonor,
    }));
  }

  private decode(bytes: Uint8Array): unknown {
    return this.domain.read.decode(bytes, this.view);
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
