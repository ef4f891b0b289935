import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { InferenceSession } from 'onnxruntime-node';
import { checkCount, LIMITS } from '../../core/config/limits.js';
import type { Row } from '../../core/samples/scores.js';
import type { Feeds, ModelSignature, TensorInfo } from '../../core/samples/target.js';
import { batchOf } from '../../core/samples/tensors.js';
import { range } from '../../core/util/arrays.js';
import { InputRefused, messageOf, UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { during } from '../../system/processes/progress-file.js';
import type { LoadedModel } from '../model.js';
import { lastOperatorOf, mixesSamples, textsOf } from './graph.js';
import { agreeingWith, findOwnLabel, type OwnLabel } from './own-label.js';
import { decodeModel, type GraphProto, type ModelProto, metadataOf } from './proto.js';
import { asElements, valuesOf } from './tensors.js';
import { withoutZipMaps } from './zip-map.js';

type Runtime = typeof import('onnxruntime-node');

/** The execution provider that really runs, and why it is not the wanted one. */
type Provider = { name: string; problem?: string };

async function loadRuntime(): Promise<Runtime> {
  // Read when the library loads, so the import has to come after it.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  return import('onnxruntime-node');
}

async function readModel(path: string): Promise<ModelProto> {
  const model = decodeModel(await readFile(path));
  if (!model) throw new UserError(`${path} is not an ONNX model, or is cut short. Pass a complete .onnx file.`);
  return model;
}

function infoOf(value: InferenceSession.ValueMetadata): TensorInfo {
  if (!value.isTensor) return { name: value.name, type: null, shape: [] };
  const shape = value.shape.map((size) => (typeof size === 'number' && size > 0 ? size : null));
  return { name: value.name, type: value.type, shape };
}

/**
 * An ONNX model in ONNX Runtime. A ZipMap output appears, and runs, as the float tensor behind it.
 * Running it blocks the event loop, so workers hold these in child processes only.
 */
export class Session implements LoadedModel {
  readonly folder: string;
  readonly versions: Record<string, string>;
  readonly warning?: string;
  readonly isTrainable = true;
  readonly knownTexts?: Set<string>;
  readonly ownLabel: OwnLabel | null;
  readonly lastOperators: Map<string, string>;
  /** The one batch size that the model runs on, if it has one. */
  private fixedBatch: number | null;

  private constructor(
    private readonly runtime: Runtime,
    private readonly session: InferenceSession,
    path: string,
    readonly name: string,
    provider: Provider,
    readonly signature: ModelSignature,
    graph: GraphProto,
  ) {
    this.ownLabel = findOwnLabel(graph, signature);
    this.lastOperators = new Map(signature.outputs.map((output) => [output.name, lastOperatorOf(graph, output.name)]));
    this.folder = dirname(path);
    this.fixedBatch = this.signature.inputs[0]?.shape[0] ?? (mixesSamples(graph) ? 1 : null);
    checkCount(
      name,
      this.fixedBatch ?? 0,
      LIMITS.fixedBatch,
      'samples in its fixed batch',
      'Export it with a free one.',
    );
    this.versions = { onnxruntime: runtime.env.versions.common, provider: provider.name };
    this.warning = provider.problem;
    if (signature.inputs.some(({ type }) => type === 'string')) this.knownTexts = new Set(textsOf(graph));
  }

  static async open(path: string, name: string, provider = 'cpu'): Promise<Session> {
    const runtime = await loadRuntime();
    const create = async (executionProviders: string[]): Promise<InferenceSession> => {
      const options = { executionProviders, intraOpNumThreads: 1, logSeverityLevel: 4 } as const;
      const session = await during(`loading the model ${name}`, () => runtime.InferenceSession.create(path, options), {
        isSlowAtFirst: true,
      });
      if (session.outputMetadata.every(({ isTensor }) => isTensor)) return session;
      await session.release();
      // From bytes, external weights would be looked for in the working folder.
      const extra = { session: { model_external_initializers_file_folder_path: dirname(path) } };
      return runtime.InferenceSession.create(withoutZipMaps(await readModel(path)), { ...options, extra });
    };
    const opened = async (session: InferenceSession, used: Provider): Promise<Session> => {
      const [inputs, outputs] = [session.inputMetadata.map(infoOf), session.outputMetadata.map(infoOf)];
      const model = await readModel(path);
      return new Session(
        runtime,
        session,
        path,
        name,
        used,
        { inputs, outputs, metadata: metadataOf(model) },
        model.graph,
      );
    };
    let problem: string | undefined;
    if (provider !== 'cpu') {
      try {
        // Named alone: with the CPU beside it, a provider that the library does not know is dropped in silence.
        return opened(await create([provider]), { name: provider });
      } catch (error) {
        const cause = messageOf(error).split('\n')[0].slice(-200);
        problem = `The execution provider "${provider}" (AEB_PROVIDER) is unavailable, so the CPU runs the model: ${cause}`;
      }
    }
    const session = await create(['cpu']).catch((error: unknown) => {
      const cause = messageOf(error).replaceAll(path, name).slice(0, 400);
      throw new UserError(`ONNX Runtime cannot load ${name}: ${cause} Export it again with standard operators.`);
    });
    return opened(session, { name: 'cpu', problem });
  }

  /** One row of `output` per sample. A model with a fixed batch gets padded batches, and the padding is dropped. */
  async rows(feeds: Feeds, output: string): Promise<Row[]> {
    const samples = Object.values(feeds)[0].shape[0];
    try {
      return await this.runInBatches(feeds, output, samples, this.fixedBatch ?? samples);
    } catch (error) {
      if (!(error instanceof UserError) || this.fixedBatch !== null || samples === 1) throw error;
      // Many exports declare a free batch and have a batch of one traced into a reshape.
      const rows = await this.runInBatches(feeds, output, samples, 1);
      this.fixedBatch = 1;
      return rows;
    }
  }

  /** One plain call, with the shapes as they are. */
  async run(feeds: Feeds, outputs = this.signature.outputs.map(({ name }) => name)): Promise<Feeds> {
    const tensors = this.signature.inputs.flatMap(({ name, type }) => {
      if (!Object.hasOwn(feeds, name)) return [];
      const { data, shape } = feeds[name];
      return [[name, new this.runtime.Tensor(type as 'float32', asElements(data, type) as Float32Array, shape)]];
    });
    const call = (): Promise<InferenceSession.ReturnType> => this.session.run(Object.fromEntries(tensors), outputs);
    const results = await during(`the model ${this.name}`, call, { isSlowAtFirst: true }).catch((error: unknown) => {
      if (/alloc|memory|cuda/i.test(messageOf(error))) throw error;
      const shapes = shortList(Object.values(feeds).map(({ shape }) => `[${shape.join(', ')}]`));
      throw new InputRefused(
        `${this.name} does not run on input of shape ${shapes}: ${messageOf(error).slice(0, 300)}`,
      );
    });
    const entries = outputs.map((name) => [name, { data: valuesOf(results[name]), shape: [...results[name].dims] }]);
    return Object.fromEntries(entries);
  }

  async close(): Promise<void> {
    await this.session.release();
  }

  private async runInBatches(feeds: Feeds, output: string, samples: number, size: number): Promise<Row[]> {
    const rows: Row[] = [];
    for (let from = 0; from < samples; from += size) {
      const batch = Object.entries(feeds).map(([name, { data, shape }]) => [
        name,
        { data: batchOf(data, data.length / samples, from, size), shape: shape.with(0, size) },
      ]);
      rows.push(...(await this.runBatch(Object.fromEntries(batch), output, size)).slice(0, samples - from));
    }
    return rows;
  }

  private async runBatch(feeds: Feeds, output: string, size: number): Promise<Row[]> {
    const { ownLabel } = this;
    const results = await this.run(feeds, ownLabel ? [output, ownLabel.output] : [output]);
    const rows = this.rowsOf(results[output], size, output);
    const labels = ownLabel && results[ownLabel.output].data;
    return labels?.length === size && ownLabel ? rows.map((row, i) => agreeingWith(row, labels[i], ownLabel)) : rows;
  }

  private rowsOf({ data, shape: dims }: Feeds[string], samples: number, output: string): Row[] {
    const values = data as Row;
    const width = values.length / samples;
    const isRowPerSample = samples === 1 || dims[0] === samples;
    if (!isRowPerSample || width === 0 || (width > 1 && !dims.includes(width))) {
      throw new UserError(
        `The output "${output}" of ${this.name} has the shape [${dims.join(', ')}], not one score for each class. ` +
          'Pass a classifier, or set "output" on the model.',
      );
    }
    return range(samples).map((i) => values.subarray(i * width, (i + 1) * width));
  }
}
