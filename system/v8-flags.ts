// V8 assumes that cores are to spare for its own threads. A worker keeps every core busy, so their time is a query's.
import { setFlagsFromString } from 'node:v8';

/** Deep inlining costs seconds of compiling, and gains little where ONNX Runtime and WebAssembly do the work. */
const SHALLOW_INLINING = '--max-inlined-bytecode-size-cumulative=100';

export const COMPUTE_FLAGS = [
  // The collector's helper threads spin while they wait for a core.
  '--single-threaded-gc',
  // In MB. A trial's garbage is small, so a larger nursery only adds to each process's memory.
  '--max-semi-space-size=8',
  SHALLOW_INLINING,
];

/** For a process that is running already, whose collector is set up. */
export function compileSparingly(): void {
  setFlagsFromString(SHALLOW_INLINING);
}
