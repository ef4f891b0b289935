import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { QuickJSRuntime, QuickJSSyncVariant } from 'quickjs-emscripten-core';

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

/**
 * QuickJS in a WebAssembly instance and a memory of its own, left to the garbage collector afterwards. Its own memory
 * limit does not count large blocks, and freeing a runtime that ran out of memory or stack aborts the instance.
 */
export async function newEngine(megabytes: number): Promise<Engine> {
  compiled ??= readFile(require.resolve(`${BUILD}/wasm`)).then((bytes) => WebAssembly.compile(bytes));
  const memory = new WebAssembly.Memory({
    initial: INITIAL_MEGABYTES * PAGES_PER_MEGABYTE,
    maximum: megabytes * PAGES_PER_MEGABYTE,
  });
  let full = false;
  const grow = memory.grow.bind(memory);
  memory.grow = (pages) => {
    full = true;
    const before = grow(pages);
    full = false;
    return before;
  };
  const { newQuickJSWASMModuleFromVariant, newVariant } = await import('quickjs-emscripten-core');
  const build: QuickJSSyncVariant = require(BUILD).default;
  const variant = newVariant(build, { wasmModule: await compiled, wasmMemory: memory });
  return { runtime: (await newQuickJSWASMModuleFromVariant(variant)).newRuntime(), isFull: () => full };
}
