// Models that take decoded samples and do their own preprocessing, such as a Python function.
import type { Row } from '../core/samples/scores.js';
import type { Feeds, TensorInfo } from '../core/samples/target.js';
import { UserError } from '../core/util/errors.js';
import type { DecodedBatch, LoadedModel } from './model.js';

export function batchSize(batch: DecodedBatch): number {
  if ('columns' in batch) return batch.columns[0].cells.length;
  return ('texts' in batch ? batch.texts : batch.pictures).length;
}

/** Such a model states no signature: the engine takes its outputs from its first answer. */
export function decodedModel(
  own: Required<Pick<LoadedModel, 'name' | 'folder' | 'versions' | 'answer' | 'close'>>,
): LoadedModel {
  const refuse = (): Promise<never> =>
    Promise.reject(new UserError(`${own.name} takes decoded samples, and an ONNX file is needed here.`));
  return { ...own, signature: { inputs: [], outputs: [] }, isTrainable: false, rows: refuse, run: refuse };
}

const TYPE_NAMES: Record<string, string> = { BigInt64Array: 'int64', Array: 'string' };

/** As a signature lists them, from one sample's answer. */
export function outputsIn(answer: Feeds): TensorInfo[] {
  return Object.entries(answer).map(([name, { data, shape }]) => ({
    name,
    type: TYPE_NAMES[data.constructor.name] ?? data.constructor.name.replace('Array', '').toLowerCase(),
    shape: [null, ...shape.slice(1)],
  }));
}

/** The tensors that a task reads. A model's code may give others from one call to the next. */
export function pickOutputs(answer: Feeds, outputs: string[], model: string): Feeds {
  const lacking = outputs.find((output) => !Object.hasOwn(answer, output));
  if (lacking === undefined) return Object.fromEntries(outputs.map((output) => [output, answer[output]]));
  throw new UserError(`${model} gave "${lacking}" for one sample and not for another. Give the same outputs for all.`);
}

export function rowIn(answer: Feeds, output: string, model: string): Row {
  const { data, shape } = pickOutputs(answer, [output], model)[output];
  if (Array.isArray(data) || data.length === 0 || !(data.length === 1 || shape.includes(data.length))) {
    throw new UserError(
      `The output "${output}" of ${model} has the shape [${shape.slice(1).join(', ')}] for a sample, not one row of numbers. ` +
        'Set "output" on the model, or "task" if it is no classifier.',
    );
  }
  return data instanceof Float32Array || data instanceof Float64Array ? data : Float64Array.from(data, Number);
}
