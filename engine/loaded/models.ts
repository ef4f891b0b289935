import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { storedModelSchema } from '../../core/run/changes.js';
import type { StoredModel, Target } from '../../core/samples/target.js';
import { chunks } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import type { Predictor, Resources } from '../../domains/domain.js';
import { domainNamed } from '../../domains/index.js';
import { pickOutputs } from '../../models/decoded.js';
import { findModel, kindOf } from '../../models/index.js';
import type { LoadedModel, Model } from '../../models/model.js';
import { LoadCache } from '../../system/cache.js';
import { taskOf } from '../../tasks/index.js';
import type { Output } from '../../tasks/task.js';
import { storeModel } from '../model-files.js';
import { BatchQueue } from './batch-queue.js';
import { BatchTuner } from './batch-tuner.js';
import { keyedBy } from './keys.js';

export interface ModelSettings {
  /** Default: `cpu`. */
  provider?: string;
  /** Takes the lines about a download. */
  log?: (line: string) => void;
}

/** A model with its preprocessing, and the output that is read. */
export type ModelSetup = Pick<
  Target,
  'name' | 'domain' | 'task' | 'model' | 'output' | 'outputs' | 'settings' | 'view' | 'encoding'
> & {
  /** The path of a main file to run in place of the stored one, to try weights that may never be stored. */
  draft?: string;
};

const modelKey = keyedBy<StoredModel>(hashOf);
const setupKey = keyedBy<ModelSetup>(({ domain, model, draft, output, view, encoding }) =>
  JSON.stringify([domain, model, draft, output, view, encoding]),
);

export class LoadedModels {
  private readonly models = new LoadCache<LoadedModel>(12, (model) => model.close());
  private readonly predictors = new LoadCache<Predictor<unknown>>(12);
  private readonly queues = new WeakMap<Predictor<unknown>, BatchQueue<unknown>>();

  constructor(
    private readonly store: ArtifactStore,
    private readonly settings: ModelSettings,
  ) {}

  readonly resources: Resources = {
    put: (bytes) => this.store.put(bytes),
    bytes: async (hash) => readFile(await this.store.path(hash)),
    storeModel: async (source, companions) =>
      storeModel(this.store, await findModel(source, { companions, log: this.settings.log, preferCached: true })),
    open: async (model, name) => {
      // A view may come from a collection that anyone has edited, and these names become paths.
      if (storedModelSchema.safeParse(model).success) return this.open({ model, name });
      throw new UserError(`The record of ${name} is damaged. Export its collection again.`);
    },
  };

  /** It stays usable for ever: a model that was let go meanwhile is loaded again. */
  async open({ model, name, draft }: Pick<ModelSetup, 'model' | 'name' | 'draft'>): Promise<Model> {
    const load = async (): Promise<LoadedModel> =>
      kindOf(model).load(draft ?? (await this.store.modelPath(model)), name, this.settings.provider);
    const loaded = (): Promise<LoadedModel> => this.models.get(draft ?? modelKey(model), load);
    const first = await loaded();
    return {
      ...first,
      ...(draft && { folder: dirname(await this.store.modelPath(model)) }),
      name,
      rows: async (feeds, output) => (await loaded()).rows(feeds, output),
      run: async (feeds, outputs) => (await loaded()).run(feeds, outputs),
      answer: first.answer && (async (batch) => ((await loaded()) as Required<Model>).answer(batch)),
    };
  }

  predictor(setup: ModelSetup): Promise<Predictor<unknown>> {
    return this.predictors.get(setupKey(setup), () => this.connect(setup));
  }

  /** A predictor that nobody else uses. */
  async connect({ name, domain, model, draft, output, view, encoding }: ModelSetup): Promise<Predictor<unknown>> {
    return domainNamed(domain).preprocess.predictor(
      await this.open({ model, name, draft }),
      { view, encoding, output },
      this.resources,
    );
  }

  /** One batch. Tensors by name come a sample at a time, since such outputs often have no batch dimension. */
  async run(
    { model, name, draft, outputs }: ModelSetup,
    predictor: Predictor<unknown>,
    batch: unknown[],
  ): Promise<Output[]> {
    if (!outputs) return predictor.rows(batch);
    const opened = await this.open({ model, name, draft });
    const results: Output[] = [];
    for (const sample of batch)
      results.push({
        tensors: predictor.tensors
          ? pickOutputs((await predictor.tensors([sample]))[0], outputs, name)
          : await opened.run(predictor.encode([sample]), outputs),
        placement: predictor.place?.(sample),
      });
    return results;
  }

  /** Frees the models' native memory. */
  close(): void {
    this.models.clear();
    this.predictors.clear();
  }

  /** The model's raw output for each sample. */
  async outputs(target: ModelSetup, samples: unknown[]): Promise<Output[]> {
    const predictor = await this.predictor(target);
    if (target.outputs) return this.run(target, predictor, samples);
    let queue = this.queues.get(predictor);
    if (!queue) {
      const tuner = new BatchTuner(domainNamed(target.domain).budget(target.view).batch);
      queue = new BatchQueue(tuner, (batch) => this.run(target, predictor, batch));
      this.queues.set(predictor, queue);
    }
    return queue.rows(samples);
  }

  /** The outputs as the target's task reads them. */
  async answers(target: Target, samples: unknown[]): Promise<unknown[]> {
    const task = taskOf(target);
    const answers: unknown[] = [];
    // Tensors are large, so each sample's are let go before the next.
    for (const some of target.outputs ? chunks(samples, 1) : [samples])
      answers.push(...(await this.outputs(target, some)).map((output, i) => task.decode(output, some[i], target)));
    return answers;
  }

  /** Only for a task with classes. */
  async probabilities(target: Target, samples: unknown[]): Promise<Float64Array[]> {
    const { name, classes } = taskOf(target);
    if (!classes) throw new Error(`The task ${name} has no class probabilities.`);
    return (await this.answers(target, samples)).map(classes.probabilities);
  }
}
