import { resolve } from 'node:path';
import type { Command } from 'commander';
import { messageOf, UserError } from '../../core/util/errors.js';
import { writeOwn } from '../../system/output-files.js';
import { JUNIT, SUMMARY } from '../../system/output-kinds.js';
import { output } from '../../system/terminal.js';
import { collect, command, EXIT, exitOnSignals, type Flags, onlyOneModel, printAnswer, share } from './shared.js';

interface ScoringFlags extends Flags {
  data?: string[];
  set?: string[];
  detect?: boolean;
}

interface ReplayFlags extends ScoringFlags {
  model: string;
  maxFlipRate?: number;
  baseline?: string;
  maxDrop?: number;
  junit?: string;
  markdown?: string;
}

async function replayCommand(collection: string, flags: ReplayFlags): Promise<void> {
  exitOnSignals();
  const { replay } = await import('../replay.js');
  const { junitOf, junitOfError } = await import('../../collections/summary/junit.js');
  const { markdownOfError, markdownOfReplay } = await import('../../collections/summary/markdown.js');
  const { describeReplay } = await import('../../collections/summary/terminal.js');
  const { junit, markdown } = flags;
  if (junit !== undefined && markdown !== undefined && resolve(junit) === resolve(markdown)) {
    throw new UserError(`--junit and --markdown both name ${junit}. Give each a file of its own.`);
  }
  const write = async (report: string, summary: string): Promise<void> => {
    if (junit !== undefined) await writeOwn(junit, report, JUNIT, '--junit');
    if (markdown !== undefined) await writeOwn(markdown, summary, SUMMARY, '--markdown');
  };
  const writeError = (message: string): Promise<void> => write(junitOfError(message), markdownOfError(message));
  await writeError('The replay did not finish.');
  const result = await replay({ ...flags, collection }).catch(async (error: unknown) => {
    await writeError(messageOf(error));
    throw error;
  });
  await write(junitOf(result), markdownOfReplay(result));
  output(flags, result, describeReplay);
  if (!result.passed) process.exitCode = EXIT.failed;
}

async function compareCommand(names: string[], flags: ScoringFlags & { model?: string[] }): Promise<void> {
  const isOfModels = names.length === 1 && flags.model !== undefined;
  if (!isOfModels && (names.length < 2 || flags.model || flags.data || flags.set || flags.detect)) {
    throw new UserError(
      'Compare runs as "aeb compare RUN RUN...", or models as "aeb compare DIR --model A --model B".',
    );
  }
  if (flags.model) {
    exitOnSignals();
    const { compareModels } = await import('../replay.js');
    const { describeModels } = await import('../../collections/summary/terminal.js');
    return output(flags, await compareModels({ ...flags, collection: names[0], models: flags.model }), describeModels);
  }
  const { compareRuns } = await import('../../report/compare-runs.js');
  const { describeRunComparison } = await import('../../report/compare-runs-text.js');
  await printAnswer(
    flags,
    async (client) => compareRuns(await Promise.all(names.map((id) => client.run(id).result()))),
    describeRunComparison,
  );
}

function withScoringFlags(command: Command): Command {
  return command
    .option('--data <path>', 'apply the recipes to this data, in place of the stored samples', collect)
    .option('--set <key=value>', 'change the inherited preprocessing, as in mean=0.5; may be repeated', collect)
    .option('--detect', "find the model's own preprocessing, as a run does");
}

export function addCollectionsCommands(program: Command): void {
  withScoringFlags(command(program, 'replay <folder>', 'score a model on an exported collection, or gate on it'))
    .requiredOption('--model <file>', 'a model', onlyOneModel)
    .option('--max-flip-rate <share>', 'pass only if every challenge is shown to flip at most this', share)
    .option('--baseline <file>', 'fail if worse beyond noise than this model, or this earlier --json output')
    .option('--max-drop <share>', 'pass only if every loss against the baseline is shown to be at most this', share)
    .option('--junit <file>', 'write a JUnit report')
    .option('--markdown <file>', 'write a summary for a pull request')
    .action(replayCommand);
  withScoringFlags(command(program, 'compare <runs-or-folder...>', 'set runs, or models on a collection, side by side'))
    .option('--model <file>', 'a model; repeat it for each', collect)
    .action(compareCommand);
}
