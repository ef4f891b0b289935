// V8 assumes that cores are to spare for its own threads. A worker keeps every core busy, so their time is a query's.
import { setFlagsFromString } from 'node:v8';

/** Deep inlining costs seconds of compiling, and gains little where ONNX Runtime and WebAssembly do the work. */
const SHALLOW_INLINING = '--max-inlined-bytecode-size-cumulative=100';

/** For any process that shares the cores with a run. */
export const BUSY_FLAGS = [
  // The collector's helper threads spin while they wait for a core.
  '--single-threaded-gc',
  SHALLOW_INLINING,
];

export const COMPUTE_FLAGS = [
  ...BUSY_FLAGS,
  // In MB. A trial's garbage is small, so a larger nursery only adds to each process's memory.
  '--max-semi-space-size=8',
];

/** For a process that is running already, whose collector is set up. */
export function compileSparingly(): void {
  setFlagsFromString(SHALLOW_INLINING);
}
