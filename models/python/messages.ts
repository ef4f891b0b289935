// What crosses the pipe to host.py, either way: two 32-bit lengths, that much JSON, and that many bytes of arrays.
import type { Feeds } from '../../core/samples/target.js';
import { sum } from '../../core/util/arrays.js';
import type { DecodedBatch } from '../model.js';

const PREFIX_BYTES = 8;
const ARRAYS = { float32: Float32Array, float64: Float64Array, uint8: Uint8Array, int64: BigInt64Array };

export interface Message<Header = unknown> {
  header: Header;
  body: Uint8Array;
}

export function messageBytes(header: object, arrays: Uint8Array[] = []): Uint8Array[] {
  const [prefix, text] = [Buffer.alloc(PREFIX_BYTES), Buffer.from(JSON.stringify(header))];
  prefix.writeUInt32LE(text.length, 0);
  prefix.writeUInt32LE(sum(arrays.map(({ length }) => length)), 4);
  return [prefix, text, ...arrays];
}

export function batchBytes(batch: DecodedBatch): Uint8Array[] {
  if (!('pictures' in batch)) return messageBytes(batch);
  const { pictures } = batch;
  return messageBytes(
    { pictures: pictures.map(({ height, width }) => [height, width]) },
    pictures.map(({ data }) => data),
  );
}

/** Gives a function to pass chunks to. One message is under way at a time. */
export function messageReader(onMessage: (message: Message) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let length = 0;
  return (chunk) => {
    chunks.push(chunk);
    length += chunk.length;
    if (length < PREFIX_BYTES) return;
    if (chunks[0].length < PREFIX_BYTES) chunks = [Buffer.concat(chunks)];
    const bodyAt = PREFIX_BYTES + chunks[0].readUInt32LE(0);
    if (length < bodyAt + chunks[0].readUInt32LE(4)) return;
    const bytes = Buffer.concat(chunks);
    [chunks, length] = [[], 0];
    onMessage({ header: JSON.parse(bytes.toString('utf8', PREFIX_BYTES, bodyAt)), body: bytes.subarray(bodyAt) });
  };
}

/** For each sample, its arrays in the order of their bytes. */
export type AnswersHeader = { answers: [name: string, type: keyof typeof ARRAYS, shape: number[]][][] };

export function answersIn({ header, body }: Message<AnswersHeader>): Feeds[] {
  let at = 0;
  return header.answers.map((arrays) => {
    const entries = arrays.map(([name, type, shape]) => {
      const data = new ARRAYS[type](shape.reduce((size, side) => size * side, 1));
      new Uint8Array(data.buffer).set(body.subarray(at, at + data.byteLength));
      at += data.byteLength;
      return [name, { data, shape: [1, ...shape] }];
    });
    return Object.fromEntries(entries);
  });
}
