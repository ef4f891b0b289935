import { constants } from 'node:os';
import { type Command, InvalidArgumentError } from 'commander';
import type { ConfigSource } from '../../engine/config-file.js';
import { log, output } from '../../system/terminal.js';
import type { AebClient } from '../client.js';
import { showProgress } from '../progress.js';
import type { RunHandle } from '../run-handle.js';

// Commands import the heavy modules when they run, so that `--help` answers at once.

export interface Flags {
  json?: boolean;
}

export interface ConfigFlags extends Flags {
  model?: string[];
  data?: string[];
  set?: string[];
  id?: string;
}

export const EXIT = { failed: 1, mistake: 2 } as const;

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function onlyOneModel(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('Give one model; "aeb compare" takes several.');
  return value;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function share(text: string): number {
  const [, number, percent] = /^(\d+\.?\d*|\.\d+)(%?)$/.exec(text.trim()) ?? [];
  const value = Number(percent ? `${number}e-2` : number);
  if (!(value <= 1)) throw new InvalidArgumentError('Give a share from 0 to 1, as in 0.25 or 25%.');
  return value;
}

/** A signal's default action would skip the exit handler that removes the scratch folder. */
export function exitOnSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  }
}

/** A command that can print JSON. */
export function command(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option('--json', 'print one JSON document');
}

export function withConfigFlags(command: Command): Command {
  return command
    .option(
      '--model <file>',
      'an ONNX file, hf:OWNER/NAME, model.py:predict or endpoint:NAME; repeat it for several',
      collect,
    )
    .option('--data <path>', 'the test data; may be repeated', collect)
    .option('--set <key=value>', 'set a config key, as in search.minFidelity=0.9; may be repeated', collect);
}

export function configSource(config: string | undefined, { model, data, set }: ConfigFlags): ConfigSource {
  return { config, models: model, data, set };
}

export async function withClient(work: (client: AebClient) => Promise<void>): Promise<void> {
  const { AebClient } = await import('../client.js');
  const client = new AebClient({ log });
  await work(client).finally(() => client.close());
}

/** Prints what `ask` gets from a client, as JSON or as `describe` words it. */
export function printAnswer<T>(
  flags: Flags,
  ask: (client: AebClient) => Promise<T>,
  describe: (answer: T) => string,
): Promise<void> {
  return withClient(async (client) => output(flags, await ask(client), describe));
}

/** Prints the result of a run that has ended, and makes the exit code say how. */
export async function reportEnding(run: RunHandle, flags: Flags): Promise<void> {
  const { result, text } = await run.findings();
  if (flags.json || result.models.length > 0 || !result.error) output(flags, result, text);
  if (result.error) log(`Error: ${result.error.message}`);
  if (result.status !== 'completed') process.exitCode = result.error?.isUserError ? EXIT.mistake : EXIT.failed;
  else if ((result.verdict.outcome ?? 'pass') !== 'pass') process.exitCode = EXIT.failed;
  for (const further of await run.further()) {
    const { status, error } = await further.status();
    if (error) log(`Error in the run ${further.id}: ${error.message}`);
    if (status !== 'completed') process.exitCode ||= EXIT.failed;
  }
}

/** Follows a run to its end, or until Ctrl-C. With `detach` it only says that the run is going. */
export async function follow(run: RunHandle, flags: Flags & { detach?: boolean }): Promise<void> {
  let isFollowing = !flags.detach;
  for (const each of [run, ...(await run.further())]) {
    if (isFollowing && each !== run) log(`Following the run ${each.id}, which hardens the next model.`);
    isFollowing &&= await showProgress(each);
  }
  if (isFollowing) return reportEnding(run, flags);
  const { runId, status } = await run.status();
  output(flags, { runId, status }, () => `The run ${runId} goes on. Follow it with "aeb watch ${runId}".`);
}
