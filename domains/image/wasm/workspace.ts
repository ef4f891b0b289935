// The memory that the WebAssembly loops work in, handed out like a stack.
import { type Address, wasm } from './loops.js';

const PAGE_BYTES = 65_536;
const CACHE_LINE = 64;
/** After each block, for loops that end in the middle of their last vectors. */
const SLACK = 128;

let used = 0;
let heap = new Uint8Array(0);

/** Frees what `work` reserves when it ends. It must not be asynchronous, since all work shares one stack. */
export function withWorkspace<T>(work: () => T): T {
  const mark = used;
  try {
    return work();
  } finally {
    used = mark;
  }
}

/** A block with whatever was there before. */
export function reserve(bytes: number): Address {
  const address = Math.ceil((used || wasm().workspaceStart()) / CACHE_LINE) * CACHE_LINE;
  used = address + bytes + SLACK;
  if (used > heap.length) {
    const { memory } = wasm();
    const missing = used - memory.buffer.byteLength;
    if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
    heap = new Uint8Array(memory.buffer);
  }
  return address;
}

export const reserveFloats = (count: number): Address => reserve(4 * count);

/** A block with a copy of `values`. */
export function place({ buffer, byteOffset, byteLength }: ArrayBufferView): Address {
  const address = reserve(byteLength);
  write(address, new Uint8Array(buffer, byteOffset, byteLength));
  return address;
}

export function write(address: Address, bytes: Uint8Array | Uint8ClampedArray): void {
  heap.set(bytes, address);
}

export function copy(from: Address, to: Address, bytes: number): void {
  heap.copyWithin(to, from, from + bytes);
}

/** A copy that outlives the workspace. */
export const read = (address: Address, bytes: number): Uint8Array => heap.slice(address, address + bytes);

// A view is void once the memory grows, so none may be kept across a call of `reserve`.

export const levelsAt = (address: Address, count: number): Uint8ClampedArray =>
  new Uint8ClampedArray(heap.buffer, address, count);

export const floatsAt = (address: Address, count: number): Float32Array =>
  new Float32Array(heap.buffer, address, count);
