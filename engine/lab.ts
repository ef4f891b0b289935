import { readFile } from 'node:fs/promises';
import { storedModelSchema } from '../core/run/changes.js';
import { type Row, toProbabilities } from '../core/samples/scores.js';
import type { Baseline, Hash, StoredModel, Target } from '../core/samples/target.js';
import { chunks, range } from '../core/util/arrays.js';
import { UserError } from '../core/util/errors.js';
import { hashOf } from '../core/util/hash.js';
import { deriveSeed } from '../core/util/random.js';
import type { ArtifactStore } from '../db/artifacts.js';
import { Dataset } from '../db/dataset.js';
import type { ChangeInput, Connection, Domain, OpenModel, Operators, Resources } from '../domains/domain.js';
import { domainNamed } from '../domains/index.js';
import { resolveModel } from '../models/hub.js';
import { Session } from '../models/onnx/session.js';
import { LoadCache } from '../system/cache.js';
import { BatchQueue } from './batch-queue.js';
import { BatchTuner } from './batching.js';
import { storeModel } from './model-files.js';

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
      return { sample, label: this.dataset.index.labels[samples[i]], seed: own, sharedSeed: seed, donor };
    });
  }
}

/** What it takes to feed a model. */
type Feeding = Pick<Target, 'name' | 'domain' | 'model' | 'output' | 'view' | 'encoding'>;

/** A baseline whose samples borrow only from their own split. */
export interface LoadedBaseline extends Baseline {
  donorsOf(sample: number): number[];
}

/** Works out an object's key once, since every batch asks for its session, its connection and its samples. */
function keyedBy<T extends object>(keyOf: (value: T) => string): (value: T) => string {
  const keys = new WeakMap<T, string>();
  return (value) => {
    const key = keys.get(value) ?? keyOf(value);
    keys.set(value, key);
    return key;
  };
}

const modelKey = keyedBy<StoredModel>(hashOf);
const viewKey = keyedBy<Pick<Target, 'view'>>(({ view }) => JSON.stringify(view));
const feedingKey = keyedBy<Feeding>(({ domain, model, output, view, encoding }) =>
  JSON.stringify([domain, model, output, view, encoding]),
);

/** The models and data that one process works with, loaded on first use and kept within bounds. */
export class Lab {
  private readonly sessions = new LoadCache<Session>(12, (session) => session.release());
  private readonly connections = new LoadCache<Connection<unknown>>(12);
  private readonly queues = new WeakMap<Connection<unknown>, BatchQueue<unknown>>();
  private readonly datasets = new LoadCache<Samples>(8);
  private readonly baselines = new LoadCache<LoadedBaseline>(40);

  constructor(
    readonly store: ArtifactStore,
    readonly settings: LabSettings,
    /** Takes the lines about a download. */
    readonly log: (line: string) => void = () => {},
  ) {}

  readonly resources: Resources = {
    put: (bytes) => this.store.put(bytes),
    bytes: async (hash) => readFile(await this.store.path(hash)),
    storeModel: async (source, companions = []) =>
      storeModel(this.store, await resolveModel(source, companions, { log: this.log, preferCached: true }), companions),
    open: async (model, name) => {
      // A view may come from a collection that anyone has edited, and these names become paths.
      if (storedModelSchema.safeParse(model).success && Object.hasOwn(model.files, model.main))
        return this.open(model, name);
      throw new UserError(`The record of ${name} is damaged. Export its collection again.`);
    },
  };

  session({ model, name }: { model: StoredModel; name: string }): Promise<Session> {
    const open = async (): Promise<Session> =>
      Session.open(await this.store.modelPath(model), name, this.settings.provider);
    return this.sessions.get(modelKey(model), open);
  }

  /** It stays usable for ever: a session that was let go meanwhile is loaded again. */
  async open(model: StoredModel, name: string): Promise<OpenModel> {
    const session = (): Promise<Session> => this.session({ model, name });
    const { folder, signature } = await session();
    return {
      name,
      folder,
      signature,
      rows: async (feeds, output) => (await session()).rows(feeds, output),
      run: async (feeds, outputs) => (await session()).run(feeds, outputs),
    };
  }

  connection(feeding: Feeding): Promise<Connection<unknown>> {
    const { name, domain, model, output, view, encoding } = feeding;
    return this.connections.get(feedingKey(feeding), async () =>
      domainNamed(domain).connect(await this.open(model, name), { view, encoding, output }, this.resources),
    );
  }

  operators({ domain, view }: Pick<Target, 'domain' | 'view'>): Promise<Operators<unknown>> {
    return domainNamed(domain).operators(view, this.settings.operatorModule, this.resources);
  }

  samples(target: Pick<Target, 'domain' | 'view' | 'dataset'>, dataset: Hash = target.dataset): Promise<Samples> {
    return this.datasets.get(`${dataset} ${viewKey(target)}`, async () => {
      const operators = await this.operators(target);
      return new Samples(await Dataset.open(this.store, dataset), domainNamed(target.domain), operators, target.view);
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
    this.connections.shrinkTo(0);
  }

  /** The model's raw output for each sample. */
  async outputs(target: Feeding, samples: unknown[]): Promise<Row[]> {
    const connection = await this.connection(target);
    let queue = this.queues.get(connection);
    if (!queue) {
      const tuner = new BatchTuner(domainNamed(target.domain).budget(target.view).batch);
      queue = new BatchQueue(tuner, (batch) => connection.rows(batch));
      this.queues.set(connection, queue);
    }
    return queue.rows(samples);
  }

  async probabilities(target: Target, samples: unknown[]): Promise<Float64Array[]> {
    return (await this.outputs(target, samples)).map((row) => toProbabilities(row, target.scores));
  }
}

/** Samples are read and changed a few batches at a time, which bounds memory whatever their number. */
export function slicesOf<T>(items: T[], target: Pick<Target, 'domain' | 'view'>): T[][] {
  return chunks(items, 4 * domainNamed(target.domain).budget(target.view).batch);
}
