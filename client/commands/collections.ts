import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { messageOf, UserError } from '../../core/errors.js';
import { output } from '../terminal/text.js';
import { cannotWrite } from '../write.js';
import { collect, command, EXIT, exitOnSignals, type Flags, share, withClient } from './shared.js';

interface ScoringFlags extends Flags {
  data?: string[];
  set?: string[];
  detect?: boolean;
}

interface ReplayFlags extends ScoringFlags {
  model: string;
  maxFlipRate?: number;
  baseline?: string;
  junit?: string;
}

function onlyOne(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('Give one model; "aeb compare" takes several.');
  return value;
}

async function writeJunit(path: string | undefined, text: string): Promise<void> {
  if (path === undefined) return;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  } catch (error) {
    throw cannotWrite(path, error, '--junit');
  }
}

async function replayCommand(collection: string, flags: ReplayFlags): Promise<void> {
  exitOnSignals();
  const { replay } = await import('../collection/replay.js');
  const { junitOf, junitOfError } = await import('../collection/junit.js');
  const { describeReplay } = await import('../collection/describe.js');
  await writeJunit(flags.junit, junitOfError('The replay did not finish.'));
  const result = await replay({ ...flags, collection }).catch(async (error: unknown) => {
    await writeJunit(flags.junit, junitOfError(messageOf(error)));
    throw error;
  });
  await writeJunit(flags.junit, junitOf(result));
  output(flags, result, describeReplay);
  if (!result.passed) process.exitCode = EXIT.failed;
}

async function compareCommand(names: string[], flags: ScoringFlags & { model?: string[] }): Promise<void> {
  const { describeModels, describeRuns } = await import('../collection/describe.js');
  const isOfModels = names.length === 1 && flags.model !== undefined;
  if (!isOfModels && (names.length < 2 || flags.model || flags.data || flags.set || flags.detect)) {
    throw new UserError(
      'Compare runs as "aeb compare RUN RUN...", or models as "aeb compare DIR --model A --model B".',
    );
  }
  if (flags.model) {
    exitOnSignals();
    const { compareModels } = await import('../collection/replay.js');
    return output(flags, await compareModels({ ...flags, collection: names[0], models: flags.model }), describeModels);
  }
  const { compareRuns } = await import('../collection/compare-runs.js');
  await withClient(async (client) =>
    output(flags, compareRuns(await Promise.all(names.map((id) => client.run(id).result()))), describeRuns),
  );
}

function withScoringFlags(command: Command): Command {
  return command
    .option('--data <path>', 'apply the recipes to this labelled data, in place of the stored samples', collect)
    .option('--set <key=value>', 'change the inherited preprocessing, as in mean=0.5; may be repeated', collect)
    .option('--detect', "find the model's own preprocessing, as a run does");
}

export function addCollectionsCommands(program: Command): void {
  withScoringFlags(command(program, 'replay <folder>', 'score a model on an exported collection, or gate on it'))
    .requiredOption('--model <file>', 'an ONNX model', onlyOne)
    .option('--max-flip-rate <share>', 'fail if any challenge flips more than this', share)
    .option('--baseline <file>', 'fail if worse beyond noise than this model, or this earlier --json output')
    .option('--junit <file>', 'write a JUnit report')
    .action(replayCommand);
  withScoringFlags(command(program, 'compare <runs-or-folder...>', 'set runs, or models on a collection, side by side'))
    .option('--model <file>', 'an ONNX model; repeat it for each', collect)
    .action(compareCommand);
}
