import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { storedModelSchema } from '../../core/run/changes.js';
import type { FirstAnswers, StoredModel, Target } from '../../core/samples/target.js';
import type { Decoder } from '../../core/samples/tensors.js';
import { chunks } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import type { ArtifactStore } from '../../db/artifacts.js';
import type { Predictor, Resources } from '../../domains/domain.js';
import { domainNamed } from '../../domains/index.js';
import { pickOutputs } from '../../models/decoded.js';
import { DECODER_FILE, loadDecoder } from '../../models/decoder.js';
import { findModel, kindOf } from '../../models/index.js';
import type { LoadedModel, Model } from '../../models/model.js';
import type { CodeSettings } from '../../models/registered-code.js';
import { LoadCache } from '../../system/cache.js';
import { taskOf } from '../../tasks/index.js';
import type { Output } from '../../tasks/task.js';
import { storeModel } from '../model-files.js';
import { BatchQueue } from './batch-queue.js';
import { BatchTuner } from './batch-tuner.js';
import { COMPARED_SAMPLES, checkSameAnswers, firstAnswersOf } from './first-answers.js';
import { keyedBy } from './keys.js';

export interface ModelSettings {
  /** Default: `cpu`. */
  provider?: string;
  /** Takes the lines about a download. */
  log?: (line: string) => void;
  /** Which of the user's code may run. Default: as the process's environment says. */
  code?: CodeSettings;
}

/** A model with its preprocessing, and the output that is read. */
export type ModelSetup = Pick<
  Target,
  'name' | 'domain' | 'task' | 'model' | 'output' | 'outputs' | 'settings' | 'view' | 'encoding'
> & {
  /** The path of a main file to run in place of the stored one, to try weights that may never be stored. */
  draft?: string;
  /** For work that one process does while the others wait. Only an ONNX file takes them. */
  threads?: number;
};

type Loading = Pick<ModelSetup, 'model' | 'name' | 'draft' | 'threads'>;

const modelKey = keyedBy<StoredModel>(hashOf);
const loadKey = ({ model, draft, threads = 1 }: Loading): string => `${draft ?? modelKey(model)} ${threads}`;
const answersKey = keyedBy<FirstAnswers>(hashOf);
const setupKey = keyedBy<ModelSetup>(({ domain, model, draft, threads, output, view, encoding }) =>
  JSON.stringify([domain, model, draft, threads, output, view, encoding]),
);

/** A model that stays loaded may still read new weights. */
const RECHECK_MS = 300_000;

export class LoadedModels {
  /** The time that models outside this process have taken to answer. */
  secondsElsewhere = 0;
  private readonly models = new LoadCache<LoadedModel>(12, (model) => model.close());
  private readonly predictors = new LoadCache<Predictor<unknown>>(12);
  private readonly queues = new WeakMap<Predictor<unknown>, BatchQueue<unknown>>();
  private readonly decoders = new LoadCache<Decoder>(12);
  private readonly checks = new WeakMap<LoadedModel, { of: string; at: number; done: Promise<void> }>();

  constructor(
    private readonly store: ArtifactStore,
    private readonly settings: ModelSettings,
    private readonly firstSamples: (target: Target, most: number) => Promise<unknown[]>,
  ) {}

  readonly resources: Resources = {
    put: (bytes) => this.store.put(bytes),
    bytes: async (hash) => readFile(await this.store.path(hash)),
    storeModel: async (source, companions) =>
      storeModel(
        this.store,
        await findModel(source, { companions, log: this.settings.log, preferCached: true, isAuxiliary: true }),
      ),
    open: async (model, name) => {
      // A view may come from a collection that anyone has edited, and these names become paths.
      if (storedModelSchema.safeParse(model).success) return this.open({ model, name });
      throw new UserError(`The record of ${name} is damaged. Export its collection again.`);
    },
  };

  private async loaded(setup: Loading): Promise<LoadedModel> {
    const { model, name, draft, threads } = setup;
    const { provider, code } = this.settings;
    const key = loadKey(setup);
    const get = (): Promise<LoadedModel> =>
      this.models.get(key, async () =>
        kindOf(model).load(draft ?? (await this.store.modelPath(model)), name, provider, code, threads),
      );
    const kept = get();
    if ((await kept).hasEnded?.()) this.models.forget(key, kept);
    return get();
  }

  private async timed<T>(work: () => Promise<T>): Promise<T> {
    const began = performance.now();
    const result = await work();
    this.secondsElsewhere += (performance.now() - began) / 1000;
    return result;
  }

  private async decoderOf(model: StoredModel): Promise<Decoder | undefined> {
    if (!Object.hasOwn(model.files, DECODER_FILE)) return undefined;
    return this.decoders.get(model.files[DECODER_FILE], async () =>
      loadDecoder(await this.store.path(model.files[DECODER_FILE]), this.settings.code),
    );
  }

  /** It stays usable for ever: a model that was let go meanwhile is loaded again. */
  async open({ model, name, draft, threads }: Loading): Promise<Model> {
    const loaded = (): Promise<LoadedModel> => this.loaded({ model, name, draft, threads });
    const answer: Model['answer'] = async (batch) => {
      const now = (await loaded()) as Required<Model>;
      return this.timed(() => now.answer(batch));
    };
    const first = await loaded();
    return {
      ...first,
      ...(draft && { folder: dirname(await this.store.modelPath(model)) }),
      name,
      rows: async (feeds, output) => (await loaded()).rows(feeds, output),
      run: async (feeds, outputs) => (await loaded()).run(feeds, outputs),
      answer: first.answer && answer,
    };
  }

  predictor(setup: ModelSetup): Promise<Predictor<unknown>> {
    return this.predictors.get(setupKey(setup), () => this.connect(setup));
  }

  /** A predictor that nobody else uses. */
  async connect({
    name,
    domain,
    model,
    draft,
    threads,
    output,
    view,
    encoding,
  }: ModelSetup): Promise<Predictor<unknown>> {
    return domainNamed(domain).preprocess.predictor(
      await this.open({ model, name, draft, threads }),
      { view, encoding, output },
      this.resources,
    );
  }

  /** One batch. Tensors by name come a sample at a time, since such outputs often have no batch dimension. */
  async run(
    { model, name, draft, threads, outputs }: ModelSetup,
    predictor: Predictor<unknown>,
    batch: unknown[],
  ): Promise<Output[]> {
    if (!outputs) return predictor.rows(batch);
    const opened = await this.open({ model, name, draft, threads });
    const decoder = await this.decoderOf(model);
    const results: Output[] = [];
    for (const sample of batch)
      results.push({
        tensors: predictor.tensors
          ? pickOutputs((await predictor.tensors([sample]))[0], outputs, name)
          : await opened.run(predictor.encode([sample]), outputs),
        placement: predictor.place?.(sample),
        ...(decoder && { decoder }),
      });
    return results;
  }

  /** Frees one model's native memory. */
  release(setup: Loading): void {
    this.models.delete(loadKey(setup));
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

  /** For a target's `firstAnswers`. One sample at a time, so that no batch size has a part in them. */
  async firstAnswers(target: Target): Promise<FirstAnswers> {
    const predictor = await this.predictor(target);
    const answers: FirstAnswers = [];
    for (const sample of await this.firstSamples(target, COMPARED_SAMPLES))
      answers.push(...firstAnswersOf(await this.run(target, predictor, [sample])));
    return answers;
  }

  private async checkUnchanged(target: Target, first: FirstAnswers): Promise<void> {
    const model = await this.loaded(target);
    const [of, at] = [answersKey(first), performance.now()];
    const last = this.checks.get(model);
    if (last?.of === of && at - last.at < RECHECK_MS) return last.done;
    const done = this.firstAnswers(target).then((now) => checkSameAnswers(target.name, first, now));
    this.checks.set(model, { of, at, done });
    // The user may put the right version back, which only a new process would load.
    await done.catch(async (error: unknown) => {
      this.checks.delete(model);
      if (model.hasEnded) await model.close();
      throw error;
    });
  }

  /** The outputs as the target's task reads them. */
  async answers(target: Target, samples: unknown[]): Promise<unknown[]> {
    if (target.firstAnswers) await this.checkUnchanged(target, target.firstAnswers);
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
