import { setImmediate } from 'node:timers/promises';
import { createContext, Script } from 'node:vm';
import type { QuickJSHandle } from 'quickjs-emscripten-core';
import { messageOf } from '../../core/util/errors.js';
import { type Engine, newEngine } from './engine.js';
import { prelude } from './prelude.js';

const LIMITS = {
  /** Calls and jumps of the interpreter, over the whole run: the same count on every machine. */
  steps: 5_000_000,
  /** For time spent inside built-in functions, which take no steps. Far above what `steps` allows. */
  milliseconds: 10_000,
  megabytes: 64,
  stackBytes: 256 * 1024,
  /** Characters of JSON in one result. */
  outputLength: 65_536,
  codeLength: 50_000,
};

/** QuickJS asks whether to stop once in this many steps. */
const STEPS_PER_CHECK = 10_000;

export type FailureKind = 'time' | 'memory' | 'stack' | 'output' | 'error';
export type Outcome<T> = { value: T } | { kind: FailureKind; failure: string };

/** Calls a global function of the program. Arguments and result cross as JSON; `undefined` arrives as null. */
export type CallProgram = (name: string, ...values: unknown[]) => unknown;

export interface SandboxOptions {
  /** Of `Math.random`. */
  seed?: number;
  /** Our own code, run before the program. */
  setup?: string;
  limits?: Partial<typeof LIMITS>;
}

/** The program's fault. Thrown by the user of a program, it ends the run as a failure too. */
export class ProgramFailure extends Error {
  constructor(
    message: string,
    readonly kind: FailureKind = 'error',
  ) {
    super(message);
  }
}

const EXCEEDED = {
  time: 'The program ran out of time.',
  memory: 'The program ran out of memory.',
  stack: 'The program ran out of stack.',
  output: 'The program returned too much.',
};
const exceeded = (kind: keyof typeof EXCEEDED) => new ProgramFailure(EXCEEDED[kind], kind);

function load({ runtime, isFull }: Engine, code: string, options: SandboxOptions, limits: typeof LIMITS): CallProgram {
  let steps = 0;
  runtime.setMaxStackSize(limits.stackBytes);
  runtime.setInterruptHandler(() => {
    steps += STEPS_PER_CHECK;
    return steps > limits.steps;
  });
  const context = runtime.newContext();
  const bridge = context.unwrapResult(context.evalCode(prelude(options.seed ?? 0, limits.outputLength)));
  const [call, describe] = ['call', 'describe'].map((name) => context.getProp(bridge, name));

  function failureOf(error: string): ProgramFailure {
    if (steps > limits.steps) return exceeded('time');
    if (isFull() || /^InternalError: (out of memory|string too long)/.test(error)) return exceeded('memory');
    if (/stack overflow|call stack size/.test(error)) return exceeded('stack');
    return new ProgramFailure(`The program failed: ${error}`);
  }

  function enter(action: () => ReturnType<typeof context.evalCode>): QuickJSHandle {
    let error: string;
    try {
      const result = action();
      if (!result.error && steps <= limits.steps) return result.value;
      const described = context.callFunction(describe, context.undefined, result.error ?? context.undefined);
      error = described.error ? 'an error that cannot be shown' : context.getString(described.value);
    } catch (trap) {
      // The instance itself gave way, as when the parser's recursion fills the host's stack.
      error = messageOf(trap);
    }
    throw failureOf(error);
  }

  const evaluate = (source: string) => enter(() => context.evalCode(source, 'program.js', { type: 'global' }));
  if (options.setup) evaluate(options.setup);
  evaluate(code);
  const functions = new Map<string, QuickJSHandle>();
  return (name, ...values) => {
    const target = functions.get(name) ?? evaluate(name);
    functions.set(name, target);
    const json = enter(() =>
      context
        .newString(JSON.stringify(values))
        .consume((text) => context.callFunction(call, context.undefined, target, text)),
    ).consume(context.getString.bind(context));
    // Copying the text out needs memory too.
    if (json === '') throw exceeded(isFull() ? 'memory' : 'output');
    return JSON.parse(json);
  };
}

const watchdog = { script: new Script('work()'), context: createContext({}) };

/** `node:vm` isolates nothing here: its time-out is the one way to stop WebAssembly on this thread. */
function within<T>(milliseconds: number, work: () => T): T {
  watchdog.context.work = work;
  try {
    return watchdog.script.runInContext(watchdog.context, { timeout: milliseconds });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? exceeded('time') : error;
  } finally {
    watchdog.context.work = undefined;
  }
}

let lastRun: Promise<unknown> = Promise.resolve();

/**
 * Loads `code` into a fresh QuickJS that has no files, network, clock or host object, and lets `use` call it. Runs take
 * turns, so that their memory does not add up and timers (heartbeats) fire between them.
 */
export function runSandboxed<T>(
  code: string,
  use: (call: CallProgram) => T,
  options: SandboxOptions = {},
): Promise<Outcome<T>> {
  const limits = { ...LIMITS, ...options.limits };
  const run = lastRun.then(async (): Promise<Outcome<T>> => {
    if (code.length > limits.codeLength) {
      return { kind: 'error', failure: `The program is longer than ${limits.codeLength} characters.` };
    }
    await setImmediate();
    const engine = await newEngine(limits.megabytes);
    try {
      return { value: within(limits.milliseconds, () => use(load(engine, code, options, limits))) };
    } catch (error) {
      if (error instanceof ProgramFailure) return { kind: error.kind, failure: error.message };
      throw error;
    }
  });
  lastRun = run.catch(() => {});
  return run;
}
