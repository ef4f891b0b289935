import type { InferenceSession, Tensor } from 'onnxruntime-node';
import { range } from '../../core/collections.js';
import { messageOf, UserError } from '../../core/errors.js';
import type { Row } from '../../core/scores.js';
import type { Feeds, ModelSignature, TensorData, TensorInfo } from '../../core/target.js';
import { fromHalf, toHalf } from './half.js';

type Runtime = typeof import('onnxruntime-node');

async function loadRuntime(): Promise<Runtime> {
  // Read when the library loads, so the import has to come after it.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  return import('onnxruntime-node');
}

function infoOf(value: InferenceSession.ValueMetadata): TensorInfo {
  if (!value.isTensor) return { name: value.name, type: null, shape: [] };
  const shape = value.shape.map((size) => (typeof size === 'number' && size > 0 ? size : null));
  return { name: value.name, type: value.type, shape };
}

export function describeTensor({ name, type, shape }: TensorInfo): string {
  return `"${name}" (${type ? `${type} [${shape.map((size) => size ?? '?').join(', ')}]` : 'not a tensor'})`;
}

/** The output that holds class scores. An integer output is a label, never a score. */
export function scoreOutput({ outputs }: ModelSignature, model: string, wanted?: string): string {
  const all = outputs.map(describeTensor).join(', ');
  const scores = outputs.filter(({ type, name }) => type?.startsWith('float') && (!wanted || name === wanted));
  const named = scores.filter(({ name }) => /logit|prob|score|softmax|pred/i.test(name) && !/aux/i.test(name));
  if (scores.length === 1) return scores[0].name;
  if (named.length > 0) return named[0].name;
  if (scores.length > 1 || wanted) {
    throw new UserError(`${model} has the outputs ${all}. Set "output" on the model to the one with the class scores.`);
  }
  const fix = outputs.some(({ type }) => type === null) ? 'with ZipMap off' : 'with its logits or probabilities';
  throw new UserError(`${model} has no output with class scores, only ${all}. Export it ${fix}.`);
}

/** `size` samples from `from` on, filled up with zeros where the data ends. */
function batchOf(data: TensorData, perSample: number, from: number, size: number): TensorData {
  const part = data.subarray(from * perSample, (from + size) * perSample);
  if (part.length === size * perSample) return part;
  const padded = new (data.constructor as new (length: number) => TensorData)(size * perSample);
  new Uint8Array(padded.buffer).set(new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
  return padded;
}

/** A loaded model. `run` blocks the event loop, so workers hold these in child processes only. */
export class Session {
  readonly signature: ModelSignature;
  readonly runtimeVersion: string;
  /** The one batch size that the model runs on, if it has one. */
  private fixedBatch: number | null;

  private constructor(
    private readonly runtime: Runtime,
    private readonly session: InferenceSession,
    readonly path: string,
    private readonly name: string,
    /** The execution provider that really runs, and why it is not the wanted one. */
    readonly provider: { name: string; problem?: string },
  ) {
    this.signature = { inputs: session.inputMetadata.map(infoOf), outputs: session.outputMetadata.map(infoOf) };
    this.fixedBatch = this.signature.inputs[0]?.shape[0] ?? null;
    this.runtimeVersion = runtime.env.versions.common;
  }

  static async open(path: string, name: string, provider = 'cpu', threads = 1): Promise<Session> {
    const runtime = await loadRuntime();
    const create = (executionProviders: string[]): Promise<InferenceSession> =>
      runtime.InferenceSession.create(path, { executionProviders, intraOpNumThreads: threads, logSeverityLevel: 4 });
    let problem: string | undefined;
    if (provider !== 'cpu') {
      try {
        // Named alone: with the CPU beside it, a provider that the library does not know is dropped in silence.
        return new Session(runtime, await create([provider]), path, name, { name: provider });
      } catch (error) {
        const cause = messageOf(error).split('\n')[0].slice(-200);
        problem = `The execution provider "${provider}" (AEB_PROVIDER) is unavailable, so the CPU runs the model: ${cause}`;
      }
    }
    const session = await create(['cpu']).catch((error: unknown) => {
      const cause = messageOf(error).replaceAll(path, name).slice(0, 400);
      throw new UserError(`ONNX Runtime cannot load ${name}: ${cause} Export it again with standard operators.`);
    });
    return new Session(runtime, session, path, name, { name: 'cpu', problem });
  }

  /** One row of `output` per sample. A model with a fixed batch gets padded batches, and the padding is dropped. */
  async run(feeds: Feeds, output: string): Promise<Row[]> {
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

  async release(): Promise<void> {
    await this.session.release();
  }

  private async runInBatches(feeds: Feeds, output: string, samples: number, size: number): Promise<Row[]> {
    const { inputs } = this.signature;
    const rows: Row[] = [];
    for (let from = 0; from < samples; from += size) {
      const tensors = inputs.map(({ name, type }) => {
        const { data, shape } = feeds[name];
        return [name, this.tensorOf(batchOf(data, data.length / samples, from, size), type, shape.with(0, size))];
      });
      const results = await this.session.run(Object.fromEntries(tensors), [output]).catch((error: unknown) => {
        if (/alloc|memory|cuda/i.test(messageOf(error))) throw error;
        const shapes = Object.values(feeds).map(({ shape }) => `[${shape.with(0, size).join(', ')}]`);
        throw new UserError(
          `${this.name} does not run on input of shape ${shapes.join(', ')}: ${messageOf(error).slice(0, 300)} ` +
            'Set "size" on the model to the size that it was trained on, or export it again.',
        );
      });
      rows.push(...this.rowsOf(results[output], size, output).slice(0, samples - from));
    }
    return rows;
  }

  private tensorOf(data: TensorData, type: string | null, shape: number[]): Tensor {
    if (type !== 'float16') return new this.runtime.Tensor(data as Float32Array, shape);
    return new this.runtime.Tensor('float16', Uint16Array.from(data as Float32Array, toHalf), shape);
  }

  private rowsOf({ data, dims }: Tensor, samples: number, output: string): Row[] {
    const values = data instanceof Uint16Array ? Float32Array.from(data, fromHalf) : (data as Row);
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
