/** What `npm run example -- NAME` gives to `examples/NAME/example.ts`. */
export interface ExampleContext {
  /** The example's own folder in the cache. It exists, and lasts from run to run: make only what it lacks. */
  folder: string;
  /** The absolute path of `--data`, if it was given. */
  data?: string;
  log(line: string): void;
  /** Runs a Python script, named from the repository's root, with PyTorch and ONNX at hand. Throws if it fails. */
  python(script: string, args: string[]): Promise<void>;
}

export interface PreparedExample {
  /** A run's config, with absolute paths. `--set` is applied on top of it. */
  config: Record<string, unknown>;
  /** Settings of the worker, such as AEB_TRAINER. */
  env?: Record<string, string>;
}

/** `examples/NAME/example.ts` exports one of these as `prepare`. */
export type PrepareExample = (context: ExampleContext) => Promise<PreparedExample>;
