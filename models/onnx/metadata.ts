import { open } from 'node:fs/promises';
import protobuf from 'protobufjs';
import { LENGTH_DELIMITED } from './wire.js';

const ENTRY = protobuf
  .parse('syntax = "proto3"; message Entry { string key = 1; string value = 2; }')
  .root.lookupType('Entry');

/** The field number of metadata_props in onnx.proto. */
const METADATA = 14;
/** A field's tag and its length or number take at most this many bytes. */
const HEAD_BYTES = 16;

/** A valid ONNX file's metadata_props. It steps over the graph, which may hold gigabytes of weights. */
export async function readMetadata(path: string): Promise<Record<string, string>> {
  const file = await open(path);
  const bytesAt = async (position: number, length: number): Promise<Buffer> =>
    (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
  try {
    const entries: [string, string][] = [];
    const { size } = await file.stat();
    for (let position = 0; position < size; ) {
      const head = protobuf.Reader.create(await bytesAt(position, HEAD_BYTES));
      const tag = head.uint32();
      let length = 0;
      if ((tag & 7) === LENGTH_DELIMITED) length = head.uint32();
      else head.skipType(tag & 7);
      position += head.pos;
      if (tag >>> 3 === METADATA) {
        const { key, value } = ENTRY.decode(await bytesAt(position, length)) as unknown as Record<string, string>;
        entries.push([key, value]);
      }
      position += length;
    }
    return Object.fromEntries(entries);
  } finally {
    await file.close();
  }
}
