// Tensors as the Open Inference protocol writes them: in JSON, or as bytes behind it (its binary extension).

import { Float16Array } from '@petamoriken/float16';
import { z } from 'zod';
import type { Feeds, TensorInfo } from '../../core/samples/target.js';
import { asElements } from '../onnx/tensors.js';

type Values = Feeds[string]['data'];
interface Datatype {
  /** As a signature names it. */
  type: string;
  /** Absent for texts. */
  array?: { new (buffer: ArrayBuffer): ArrayLike<number | bigint>; BYTES_PER_ELEMENT: number };
}

const DATATYPES = new Map<string, Datatype>([
  ['FP16', { type: 'float16', array: Float16Array }],
  ['FP32', { type: 'float32', array: Float32Array }],
  ['FP64', { type: 'float64', array: Float64Array }],
  ['BOOL', { type: 'bool', array: Uint8Array }],
  ['UINT8', { type: 'uint8', array: Uint8Array }],
  ['INT8', { type: 'int8', array: Int8Array }],
  ['INT16', { type: 'int16', array: Int16Array }],
  ['INT32', { type: 'int32', array: Int32Array }],
  ['INT64', { type: 'int64', array: BigInt64Array }],
  ['BYTES', { type: 'string' }],
]);

/** The header that says where a message's JSON ends, and its tensors' bytes begin. */
export const JSON_LENGTH = 'inference-header-content-length';
/** Before each text. */
const LENGTH_BYTES = 4;

/** As a model's metadata lists them, with -1 for a free dimension. */
export const tensorsSchema = z.array(
  z.object({ name: z.string(), datatype: z.string(), shape: z.array(z.number().int()) }),
);
export type StatedTensor = z.output<typeof tensorsSchema>[number];

export function infoOf({ name, datatype, shape }: StatedTensor): TensorInfo {
  return { name, type: DATATYPES.get(datatype)?.type ?? null, shape: shape.map((size) => (size > 0 ? size : null)) };
}

export function toJson(data: Values, datatype: string): unknown[] {
  const { type } = DATATYPES.get(datatype) as Datatype;
  const values = asElements(data, type === 'float16' ? 'float32' : type) as ArrayLike<unknown>;
  return Array.from<unknown, unknown>(values, type === 'string' ? String : type === 'bool' ? Boolean : Number);
}

export function toBytes(data: Values, datatype: string): Uint8Array {
  const values = asElements(data, (DATATYPES.get(datatype) as Datatype).type);
  if (ArrayBuffer.isView(values)) return new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  return Buffer.concat(
    (values as string[]).flatMap((text) => {
      const [length, bytes] = [Buffer.alloc(LENGTH_BYTES), Buffer.from(text)];
      length.writeUInt32LE(bytes.length);
      return [length, bytes];
    }),
  );
}

/** In one of the arrays that tasks read. */
const asValues = (values: ArrayLike<unknown>, type: string): Values =>
  asElements(values as Values, { float16: 'float32', int16: 'int32' }[type] ?? type) as Values;

/** Null unless every value is of the datatype. They may be nested. */
export function fromJson(data: unknown, datatype: string): Values | null {
  const type = DATATYPES.get(datatype)?.type;
  if (!type || !Array.isArray(data)) return null;
  const values: unknown[] = data.flat(8);
  const fits = (value: unknown): boolean =>
    typeof value === (type === 'string' ? 'string' : 'number') || (type === 'bool' && typeof value === 'boolean');
  return values.every(fits) ? asValues(values, type) : null;
}

/** Null unless the bytes are a whole number of values. */
export function fromBytes(bytes: Buffer, datatype: string): Values | null {
  const { type, array } = DATATYPES.get(datatype) ?? {};
  if (!type) return null;
  // A copy, since the bytes may lie at any offset.
  if (array)
    return bytes.length % array.BYTES_PER_ELEMENT ? null : asValues(new array(new Uint8Array(bytes).buffer), type);
  const texts: string[] = [];
  let at = 0;
  while (at + LENGTH_BYTES <= bytes.length) {
    const end = at + LENGTH_BYTES + bytes.readUInt32LE(at);
    texts.push(bytes.toString('utf8', at + LENGTH_BYTES, end));
    at = end;
  }
  return at === bytes.length ? texts : null;
}
