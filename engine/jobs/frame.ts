import type { Feeds } from '../../core/samples/target.js';

const DTYPES: Record<string, string> = {
  Float32Array: 'float32',
  Float64Array: 'float64',
  Uint8Array: 'uint8',
  Int8Array: 'int8',
  Int32Array: 'int32',
  BigInt64Array: 'int64',
};

/** One line of JSON, then each array's bytes: the trainer contract's frame. */
export function frameOf(step: number, arrays: Feeds): Uint8Array {
  const entries = Object.entries(arrays);
  const header = entries.map(([name, { data, shape }]) =>
    Array.isArray(data)
      ? { name, dtype: 'str', shape, values: data }
      : { name, dtype: DTYPES[data.constructor.name], shape },
  );
  const bytes = entries.flatMap(([, { data }]) =>
    Array.isArray(data) ? [] : [new Uint8Array(data.buffer, data.byteOffset, data.byteLength)],
  );
  return Buffer.concat([Buffer.from(`${JSON.stringify({ step, arrays: header })}\n`), ...bytes]);
}
