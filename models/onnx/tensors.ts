import { Float16Array } from '@petamoriken/float16';
import type { Tensor } from 'onnxruntime-node';
import type { Feeds } from '../../core/samples/target.js';

type Values = Feeds[string]['data'];
type NumberArray = { new (length: number): object; from(source: ArrayLike<unknown>, map: typeof Number): object };

const NUMBER_ARRAYS: Record<string, NumberArray | undefined> = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  uint8: Uint8Array,
  bool: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
};

/** The values in the array that ONNX Runtime wants for this element type. */
export function asElements(data: Values, type: string | null): Tensor.DataType {
  const values: ArrayLike<number | bigint | string> = data;
  if (type === 'string') return Array.from(values, String);
  // Node 20 has no half-precision array, so such tensors travel as their bits.
  if (type === 'float16') return new Uint16Array(new Float16Array(asElements(data, 'float32') as Float32Array).buffer);
  if (type === 'int64' && !(data instanceof BigInt64Array)) {
    return BigInt64Array.from(values, (value) => BigInt(Math.trunc(Number(value)) || 0));
  }
  const wanted = NUMBER_ARRAYS[type ?? ''];
  return (!wanted || data instanceof wanted ? data : wanted.from(values, Number)) as Tensor.DataType;
}

export function valuesOf({ data, type }: Tensor): Values {
  if (type !== 'float16') return data as Values;
  const { buffer, byteOffset, length } = data as Uint16Array;
  return new Float32Array(new Float16Array(buffer, byteOffset, length));
}
