import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { InferenceSession } from 'onnxruntime-node';
import { checkCount, LIMITS } from '../../core/config/limits.js';
import type { Row } from '../../core/samples/scores.js';
import type { Feeds, TensorInfo } from '../../core/samples/target.js';
import { batchOf } from '../../core/samples/tensors.js';
import { InputRefused, messageOf, UserError } from '../../core/util/errors.js';
import { shortList } from '../../core/util/format.js';
import { during } from '../../system/processes/progress-file.js';
import type { LoadedModel } from '../model.js';
import { rowsOf } from '../rows.js';
import { lastOperatorOf, mixesSamples, textsOf } from './graph.js';
import { agreeingWith, findOwnLabel } from './own-label.js';
import { decodeModel, type ModelProto, metadataOf } from './proto.js';
import { asElements, valuesOf } from './tensors.js';
import { withoutZipMaps } from './zip-map.js';

type Runtime = typeof import('onnxruntime-node');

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

async function createSession(
  runtime: Runtime,
  path: string,
  name: string,
  provider: string,
  threads: number,
): Promise<InferenceSession> {
  // A thread that spins while it waits takes its core from the other compute processes.
  const extra = { session: { intra_op: { allow_spinning: '0' } } };
  // Named alone: with the CPU beside it, a provider that the library does not know is dropped in silence.
  const options = { executionProviders: [provider], intraOpNumThreads: threads, logSeverityLevel: 4 as const, extra };
  const session = await during(`loading the model ${name}`, () => runtime.InferenceSession.create(path, options), {
    isSlowAtFirst: true,
  });
  if (session.outputMetadata.every(({ isTensor }) => isTensor)) return session;
  await session.release();
  // From bytes, external weights would be looked for in the working folder.
  const beside = { session: { ...extra.session, model_external_initializers_file_folder_path: dirname(path) } };
  return runtime.InferenceSession.create(withoutZipMaps(await readModel(path)), { ...options, extra: beside });
}

/** A function of its own, so that no closure of the loaded model keeps the file's bytes alive. */
async function describeModel(path: string, session: InferenceSession) {
  const model = await readModel(path);
  const [inputs, outputs] = [session.inputMetadata.map(infoOf), session.outputMetadata.map(infoOf)];
  const signature = { inputs, outputs, metadata: metadataOf(model) };
  return {
    signature,
    ownLabel: findOwnLabel(model.graph, signature),
    lastOperators: new Map(outputs.map(({ name }) => [name, lastOperatorOf(model.graph, name)])),
    knownTexts: inputs.some(({ type }) => type === 'string') ? new Set(textsOf(model.graph)) : undefined,
    fixedBatch: inputs[0]?.shape[0] ?? (mixesSamples(model.graph) ? 1 : null),
  };
}

/** A ZipMap output appears, and runs, as the float tensor behind it. Running the model blocks the event loop. */
export async function loadOnnx(path: string, name: string, provider = 'cpu', threads = 1): Promise<LoadedModel> {
  // Read when the library loads, so the import has to come after it.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const runtime = await import('onnxruntime-node');
  let session: InferenceSession;
  try {
    session = await createSession(runtime, path, name, provider, threads);
  } catch (error) {
    if (provider === 'cpu') {
      const cause = messageOf(error).replaceAll(path, name).slice(0, 400);
      throw new UserError(`ONNX Runtime cannot load ${name}: ${cause} Export it again with standard operators.`);
    }
    const cause = messageOf(error).split('\n')[0].slice(-200);
    const warning = `The execution provider "${provider}" (AEB_PROVIDER) is unavailable, so the CPU runs the model: ${cause}`;
    return { ...(await loadOnnx(path, name)), warning };
  }
  let { fixedBatch, ...described } = await describeModel(path, session);
  const { signature, ownLabel } = described;
  checkCount(name, fixedBatch ?? 0, LIMITS.fixedBatch, 'samples in its fixed batch', 'Export it with a free one.');

  async function run(feeds: Feeds, outputs = signature.outputs.map(({ name }) => name)): Promise<Feeds> {
    const tensors = signature.inputs.flatMap(({ name, type }) => {
      if (!Object.hasOwn(feeds, name)) return [];
      const { data, shape } = feeds[name];
      return [[name, new runtime.Tensor(type as 'float32', asElements(data, type) as Float32Array, shape)]];
    });
    const call = (): Promise<InferenceSession.ReturnType> => session.run(Object.fromEntries(tensors), outputs);
    const results = await during(`the model ${name}`, call, { isSlowAtFirst: true }).catch((error: unknown) => {
      if (/alloc|memory|cuda/i.test(messageOf(error))) throw error;
      const shapes = shortList(Object.values(feeds).map(({ shape }) => `[${shape.join(', ')}]`));
      throw new InputRefused(`${name} does not run on input of shape ${shapes}: ${messageOf(error).slice(0, 300)}`);
    });
    const entries = outputs.map((name) => [name, { data: valuesOf(results[name]), shape: [...results[name].dims] }]);
    return Object.fromEntries(entries);
  }

  /** The last batch is padded to the size, and the padding's rows are dropped. */
  async function inBatches(feeds: Feeds, output: string, samples: number, size: number): Promise<Row[]> {
    const rows: Row[] = [];
    for (let from = 0; from < samples; from += size) {
      const batch = Object.entries(feeds).map(([name, { data, shape }]) => [
        name,
        { data: batchOf(data, data.length / samples, from, size), shape: shape.with(0, size) },
      ]);
      const results = await run(Object.fromEntries(batch), ownLabel ? [output, ownLabel.output] : [output]);
      const labels = ownLabel && results[ownLabel.output].data;
      const own = rowsOf(results[output], size, output, name).slice(0, samples - from);
      rows.push(
        ...(labels?.length === size && ownLabel ? own.map((row, i) => agreeingWith(row, labels[i], ownLabel)) : own),
      );
    }
    return rows;
  }

  async function rows(feeds: Feeds, output: string): Promise<Row[]> {
    const samples = Object.values(feeds)[0].shape[0];
    try {
      return await inBatches(feeds, output, samples, fixedBatch ?? samples);
    } catch (error) {
      if (!(error instanceof UserError) || fixedBatch !== null || samples === 1) throw error;
      // Many exports declare a free batch and have a batch of one traced into a reshape.
      const rows = await inBatches(feeds, output, samples, 1);
      fixedBatch = 1;
      return rows;
    }
  }

  const versions = { onnxruntime: runtime.env.versions.common, provider };
  return {
    ...described,
    name,
    folder: dirname(path),
    versions,
    isTrainable: true,
    rows,
    run,
    close: () => session.release(),
  };
}
