import { range } from '../util/arrays.js';
import { UserError } from '../util/errors.js';
import type { Feeds, ModelSignature, TensorData, TensorInfo } from './target.js';

/** A module of the user's that reads a model's raw outputs. Its task knows its `input`, and checks what it returns. */
export interface Decoder {
  path: string;
  decode(outputs: Feeds, input: object): unknown;
}

export function describeTensor({ name, type, shape }: TensorInfo): string {
  return `"${name}" (${type ? `${type} [${shape.map((size) => size ?? '?').join(', ')}]` : 'not a tensor'})`;
}

export const holdsScores = ({ type }: TensorInfo): boolean => type?.startsWith('float') ?? false;

export function labelOutputs({ outputs }: ModelSignature): TensorInfo[] {
  return outputs.filter((output) => !holdsScores(output) && /label|class|pred/i.test(output.name));
}

/** The output that holds class scores. An integer output is a label, never a score. */
export function scoreOutput({ outputs }: ModelSignature, model: string, wanted?: string): string {
  const all = outputs.map(describeTensor).join(', ');
  const scores = outputs.filter((output) => holdsScores(output) && (!wanted || output.name === wanted));
  const named = scores.filter(({ name }) => /logit|prob|score|softmax|pred/i.test(name) && !/aux/i.test(name));
  if (scores.length === 1) return scores[0].name;
  if (named.length > 0) return named[0].name;
  if (scores.length > 1 || wanted) {
    throw new UserError(`${model} has the outputs ${all}. Set "output" on the model to the one with the class scores.`);
  }
  throw new UserError(
    `${model} has no output with class scores, only ${all}. Export it with its logits or probabilities.`,
  );
}

/** `size` samples from `from` on, filled up where the data ends: numbers with zeros, texts with the first sample's. */
export function batchOf(
  data: Feeds[string]['data'],
  perSample: number,
  from: number,
  size: number,
): Feeds[string]['data'] {
  const [start, length] = [from * perSample, size * perSample];
  if (Array.isArray(data)) return range(length).map((i) => data[start + i] ?? data[i % perSample]);
  const part = data.subarray(start, start + length);
  if (part.length === length) return part;
  const padded = new (data.constructor as new (length: number) => TensorData)(length);
  new Uint8Array(padded.buffer).set(new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
  return padded;
}
