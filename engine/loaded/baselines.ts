import type { Baseline, Hash } from '../../core/samples/target.js';
import { range } from '../../core/util/arrays.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { LoadCache } from '../../system/cache.js';

/** A baseline whose samples borrow only from their own split. */
export interface LoadedBaseline extends Baseline {
  donorsOf(sample: number): number[];
}

export class LoadedBaselines {
  private readonly baselines = new LoadCache<LoadedBaseline>(40);

  constructor(private readonly store: ArtifactStore) {}

  open(hash: Hash): Promise<LoadedBaseline> {
    return this.baselines.get(hash, async () => {
      const baseline = await this.store.getJson<Baseline>(hash);
      const { heldOut } = baseline;
      const splits = [false, true].map((side) => range(heldOut.length).filter((sample) => heldOut[sample] === side));
      return { ...baseline, donorsOf: (sample) => splits[Number(heldOut[sample])] };
    });
  }
}
