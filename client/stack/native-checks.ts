import protobuf from 'protobufjs';
import { messageOf } from '../../core/util/errors.js';

const firstLine = (error: unknown): string => messageOf(error).trim().split('\n')[0] ?? '';

function loadFailure(error: unknown): never {
  throw new Error(`It does not load (${firstLine(error)}). Install the packages again on this machine: npm ci.`);
}

export async function checkSharp(): Promise<string> {
  const { default: sharp } = await import('sharp').catch(loadFailure);
  await sharp({ create: { width: 8, height: 8, channels: 3, background: 'grey' } })
    .jpeg()
    .toBuffer();
  return `${sharp.versions.sharp} with libvips ${sharp.versions.vips}`;
}

function loadOnnxRuntime(): Promise<typeof import('onnxruntime-node')> {
  process.env.ORT_DISABLE_TELEMETRY = '1';
  return import('onnxruntime-node').catch(loadFailure);
}

export async function checkOnnxRuntime(): Promise<string> {
  return (await loadOnnxRuntime()).env.versions.node ?? 'loaded';
}

/** A protobuf message from pairs of a field number and its value. */
function message(...fields: [number, number | string | Uint8Array][]): Uint8Array {
  const writer = protobuf.Writer.create();
  for (const [field, value] of fields) {
    if (typeof value === 'number') writer.uint32(field << 3).uint32(value);
    else writer.uint32((field << 3) | 2).bytes(Buffer.from(value));
  }
  return writer.finish();
}

/** The ONNX model y = Relu(x) over floats, by the field numbers of onnx.proto. */
function reluModel(): Uint8Array {
  const floats = (name: string): Uint8Array => message([1, name], [2, message([1, message([1, 1])])]);
  const node = message([1, 'x'], [2, 'y'], [4, 'Relu']);
  const graph = message([1, node], [2, 'probe'], [11, floats('x')], [12, floats('y')]);
  return message([1, 8], [7, graph], [8, message([2, 17])]);
}

/** Runs a model on the provider, since a missing library shows only when a session is made. */
export async function checkProvider(provider: string): Promise<string> {
  const { InferenceSession, Tensor } = await loadOnnxRuntime();
  try {
    const session = await InferenceSession.create(reluModel(), { executionProviders: [provider] });
    await session.run({ x: new Tensor(new Float32Array(1)) }).finally(() => session.release());
    return `${provider} runs a model`;
  } catch (error) {
    const cuda =
      'Install CUDA 13 and cuDNN 9, then run ONNXRUNTIME_NODE_INSTALL=cuda12 node script/install in node_modules/onnxruntime-node';
    const fix = provider === 'cuda' ? cuda : 'Name a provider that this machine has';
    throw new Error(`"${provider}" is unavailable (${firstLine(error)}). ${fix}, or set AEB_PROVIDER=cpu.`);
  }
}
