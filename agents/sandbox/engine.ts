import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { QuickJSRuntime, QuickJSSyncVariant } from 'quickjs-emscripten-core';
import { forceGc } from '../../system/force-gc.js';

const BUILD = '@jitl/quickjs-wasmfile-release-sync';
const PAGES_PER_MEGABYTE = 16;
const INITIAL_MEGABYTES = 16;
const require = createRequire(import.meta.url);
let compiled: Promise<WebAssembly.Module> | undefined;

export interface Engine {
  runtime: QuickJSRuntime;
  /** Whether the last request for more memory was refused. */
  isFull(): boolean;
}

/** A memory that cannot grow past its limit. QuickJS's own limit does not count large blocks. */
class CappedMemory extends WebAssembly.Memory {
  refused = false;

  constructor(readonly megabytes: number) {
    super({ initial: INITIAL_MEGABYTES * PAGES_PER_MEGABYTE, maximum: megabytes * PAGES_PER_MEGABYTE });
  }

  override grow(pages: number): number {
    this.refused = true;
    const before = super.grow(pages);
    this.refused = false;
    return before;
  }
}

let lastMemory: CappedMemory | undefined;

/** Wiping the last memory is several times quicker than the garbage collections that new ones set off. */
function blankMemory(megabytes: number): CappedMemory {
  const hasGrown = lastMemory !== undefined && lastMemory.buffer.byteLength > INITIAL_MEGABYTES * 2 ** 20;
  if (lastMemory?.megabytes === megabytes && !hasGrown) {
    new Uint8Array(lastMemory.buffer).fill(0);
    lastMemory.refused = false;
  } else lastMemory = new CappedMemory(megabytes);
  // With the collector on one thread, as in a compute process, a memory's growth sets no collection off.
  if (hasGrown) forceGc();
  return lastMemory;
}

/**
 * QuickJS in a new WebAssembly instance, good until the next call. It is dropped and never freed: freeing a runtime
 * that ran out of memory or stack aborts.
 */
export async function newEngine(megabytes: number): Promise<Engine> {
  compiled ??= readFile(require.resolve(`${BUILD}/wasm`)).then((bytes) => WebAssembly.compile(bytes));
  const memory = blankMemory(megabytes);
  const { newQuickJSWASMModuleFromVariant, newVariant } = await import('quickjs-emscripten-core');
  const build: QuickJSSyncVariant = require(BUILD).default;
  const variant = newVariant(build, { wasmModule: await compiled, wasmMemory: memory });
  return { runtime: (await newQuickJSWASMModuleFromVariant(variant)).newRuntime(), isFull: () => memory.refused };
}
