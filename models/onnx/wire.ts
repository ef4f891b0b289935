import protobuf from 'protobufjs';

export const LENGTH_DELIMITED = 2;

/** One field of a Protocol Buffers message, as it is written. */
export interface WireField {
  id: number;
  whole: Uint8Array;
  /** Empty for a number. */
  content: Uint8Array;
}

/** Splits a message without a schema, so that it can be put together again with nothing lost. */
export function fieldsOf(message: Uint8Array): WireField[] {
  const reader = protobuf.Reader.create(message);
  const fields: WireField[] = [];
  while (reader.pos < reader.len) {
    const start = reader.pos;
    const tag = reader.uint32();
    let content: Uint8Array = new Uint8Array(0);
    if ((tag & 7) === LENGTH_DELIMITED) content = reader.bytes();
    else reader.skipType(tag & 7);
    fields.push({ id: tag >>> 3, whole: message.subarray(start, reader.pos), content });
  }
  return fields;
}

export function writeField(id: number, content: Uint8Array): Uint8Array {
  return protobuf.Writer.create()
    .uint32((id << 3) | LENGTH_DELIMITED)
    .bytes(content)
    .finish();
}
