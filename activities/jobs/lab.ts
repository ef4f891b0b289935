import { LoadCache } from '../../compute/cache.js';
import { Session } from '../../compute/onnx/session.js';
import { chunks, range } from '../../core/collections.js';
import { hashOf } from '../../core/hash.js';
import { deriveSeed } from '../../core/random.js';
import { type Row, toProbabilities } from '../../core/scores.js';
import type { Baseline, Hash, StoredModel, Target } from '../../core/target.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import { Dataset } from '../../db/dataset.js';
import type { ChangeInput, Domain, Operators } from '../../domains/domain.js';
import { domainNamed } from '../../domains/index.js';

export interface LabSettings {
  provider: string;
  operatorModule?: string;
}

/** A dataset's samples in one view, ready to be changed. */
export class Samples {
  constructor(
    readonly dataset: Dataset,
    readonly domain: Domain,
    readonly operators: Operators<unknown>,
    private readonly view: unknown,
  ) {}

  read(samples: number[]): unknown[] {
    return this.dataset.read(samples).map((bytes) => this.domain.decode(bytes, this.view));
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
      return { sample, seed: own, donor };
    });
  }
}

/** A baseline whose samples borrow only from their own split. */
export interface LoadedBaseline extends Baseline {
  donorsOf(sample: number): number[];
}

/** The models and data that one process works with, loaded on first use and kept within bounds. */
export class Lab {
  private readonly sessions = new LoadCache<Session>(8, (session) => session.release());
  private readonly datasets = new LoadCache<Samples>(8);
  private readonly baselines = new LoadCache<LoadedBaseline>(40);

  constructor(
    readonly store: ArtifactStore,
    readonly settings: LabSettings,
  ) {}

  session({ model, name }: { model: StoredModel; name: string }): Promise<Session> {
    const open = async (): Promise<Session> =>
      Session.open(await this.store.modelPath(model), name, this.settings.provider);
    return this.sessions.get(hashOf(model), open);
  }

  samples(target: Pick<Target, 'domain' | 'view' | 'dataset'>, dataset: Hash = target.dataset): Promise<Samples> {
    return this.datasets.get(`${dataset} ${JSON.stringify(target.view)}`, async () => {
      const domain = domainNamed(target.domain);
      const operators = await domain.operators(target.view, this.settings.operatorModule);
      return new Samples(await Dataset.open(this.store, dataset), domain, operators, target.view);
    });
  }

  baseline(hash: Hash): Promise<LoadedBaseline> {
    return this.baselines.get(hash, async () => {
      const baseline = await this.store.getJson<Baseline>(hash);
      const { heldOut } = baseline;
      const splits = [false, true].map((side) => range(heldOut.length).filter((sample) => heldOut[sample] === side));
      return { ...baseline, donorsOf: (sample) => splits[Number(heldOut[sample])] };
    });
  }

  /** Frees the models' native memory. */
  close(): void {
    this.sessions.shrinkTo(0);
  }

  /** The model's raw output for each sample. */
  async outputs(
    target: Omit<Target, 'scores' | 'classNames' | 'outputOf' | 'dataset'>,
    samples: unknown[],
  ): Promise<Row[]> {
    const domain = domainNamed(target.domain);
    const session = await this.session(target);
    const rows: Row[] = [];
    for (const batch of chunks(samples, domain.budget(target.view).batch)) {
      rows.push(...(await session.run(domain.encode(batch, target.encoding), target.output)));
    }
    return rows;
  }

  async probabilities(target: Target, samples: unknown[]): Promise<Float64Array[]> {
    return (await this.outputs(target, samples)).map((row) => toProbabilities(row, target.scores));
  }
}

/** Samples are read and changed a few batches at a time, which bounds memory whatever their number. */
export function slicesOf<T>(items: T[], target: Pick<Target, 'domain' | 'view'>): T[][] {
  return chunks(items, 4 * domainNamed(target.domain).budget(target.view).batch);
}
