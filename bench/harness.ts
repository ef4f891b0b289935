import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { AebClient, type RunHandle, type RunResult, type StartOptions, stopStack } from '../client/index.js';
import { packagePath } from '../system/package.js';

export const dataFolder = resolve(process.argv[2] ?? '../shared/data');
export const RESNET_20 = join(dataFolder, 'models/cifar10-resnet20.onnx');
export const CIFAR_TEST = join(dataFolder, 'cifar10/test_first5000.bin.gz');
export const CIFAR_TRAIN = [1, 2].map((batch) => join(dataFolder, `cifar10/data_batch_${batch}.bin.gz`));

export interface TimedRun {
  run: RunHandle;
  result: RunResult;
  seconds: number;
}

export function outPath(name: string): string {
  return packagePath('bench', 'out', name);
}

/** Starts a run and waits for its result, which is also saved under bench/out. */
export type Timed = (options: StartOptions) => Promise<TimedRun>;

/** Runs `work` on a new, empty stack. */
export async function onFreshStack(
  work: (timed: Timed, client: AebClient) => Promise<void>,
  workerSettings: Record<string, string> = {},
): Promise<void> {
  if (!existsSync(RESNET_20)) {
    console.error(`${RESNET_20} does not exist. Pass the data folder; docs/results.md says what it holds.`);
    process.exit(2);
  }
  const env = { ...process.env, ...workerSettings, AEB_HOME: await mkdtemp(join(tmpdir(), 'aeb-bench-')) };
  const client = new AebClient({ env, log: console.error });
  await mkdir(outPath(''), { recursive: true });
  const removeStack = async (): Promise<void> => {
    await stopStack({ env });
    await rm(env.AEB_HOME, { recursive: true, force: true });
  };
  // Else an interrupted benchmark's run goes on, and slows the next one down.
  // The listener stays, since `timeout` sends its signal twice.
  let interrupted: Promise<void> | undefined;
  const interrupt = (): void => {
    interrupted ??= removeStack().finally(() => process.exit(1));
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    await work(async (options) => {
      const started = performance.now();
      const run = await client.start(options);
      const result = await run.wait();
      const seconds = (performance.now() - started) / 1000;
      if (result.error) throw new Error(result.error.message);
      await writeFile(outPath(`${run.id}.json`), JSON.stringify(result, null, 1));
      return { run, result, seconds };
    }, client);
  } finally {
    await client.close();
    await (interrupted ?? removeStack());
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

/** Prints whether a goal is met. A miss sets the exit code. */
export function goal(wanted: string, measured: string, isMet: boolean): void {
  console.log(`${isMet ? 'met   ' : 'MISSED'}  ${wanted}: ${measured}`);
  if (!isMet) process.exitCode = 1;
}
