import { type Command, InvalidArgumentError, Option } from 'commander';
import { METHODS } from '../../pool/ranking/methods.js';
import type * as actions from './pool-actions.js';
import { collect, command, wholeNumber } from './shared.js';

function decimal(text: string): number {
  if (!/^-?(\d+\.?\d*|\.\d+)(e-?\d+)?$/i.test(text.trim())) throw new InvalidArgumentError('Give a number, as in 0.5.');
  return Number(text);
}

function column(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, role, name] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!role) throw new InvalidArgumentError('Give a role and a name, as in model=llm.');
  return { ...earlier, [role.trim()]: name };
}

/** Commander passes the arguments, the flags and the command itself. */
function lazily(name: keyof typeof actions): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    const action = (await import('./pool-actions.js'))[name] as (...args: unknown[]) => Promise<void>;
    await action(...args);
  };
}

function withFileFlags(command: Command): Command {
  return command
    .option('--column <role=name>', 'the column that plays a role, as in model=llm; may be repeated', column)
    .option('--encoding <name>', 'of the text files, as in windows-1252 (default: utf-8)');
}

function withReadFlags(command: Command): Command {
  return withFileFlags(command)
    .option('--metric <name>', 'the column, metric or scorer that holds the result')
    .option('--lower-is-better', 'for errors, losses and times')
    .option('--levels <words>', 'an ordinal scale, the worst first, as in bad,fair,good', (text) => text.split(','))
    .addOption(
      new Option('--layout <kind>', 'what a row is (default: told from the header)').choices(['wide', 'long', 'votes']),
    );
}

function withQueryFlags(command: Command): Command {
  return withReadFlags(command)
    .option('--merge', 'take samples of one name in several files as the same')
    .option('--tag <tag>', 'only samples with this tag; repeat it to need several', collect)
    .option('--source <name>', 'only this source; repeat it to allow several', collect)
    .option('--family <name>', 'only challenges of this family; repeat it to allow several', collect)
    .option('--about <topic>', 'only samples whose text is close to this in meaning')
    .option('--similarity <cosine>', 'how close, at least (default: 0.25)', decimal)
    .option('--nearest <n>', 'at most this many of the closest', wholeNumber)
    .option('--query <name>', 'start from a saved query');
}

export function addPoolCommands(program: Command): void {
  const pool = program.command('pool').description('pool per-sample results, rank models and shrink benchmarks');
  withReadFlags(command(pool, 'add <inputs...>', 'add runs, and files or folders of results or votes'))
    .option('--source <name>', "the benchmark (default: what the file says, else the file's name)")
    .option('--tag <tag>', 'a tag for every sample; may be repeated', collect)
    .option('--model <name>', 'the model, for a file that does not name it')
    .action(lazily('add'));
  withQueryFlags(command(pool, 'rank [files...]', 'rank the models of the pool, or of files'))
    .addOption(
      new Option('--method <name>', 'default: irt for results from 0 to 1, else plackett-luce').choices(METHODS),
    )
    .option('--save <name>', 'save the query')
    .action(lazily('rank'));
  withQueryFlags(command(pool, 'next [files...]', "name the samples that would tell most about a model's rank"))
    .requiredOption('--model <name>', 'a model of the pool, or a new one')
    .option('--count <n>', 'how many samples (default: 20)', wholeNumber)
    .action(lazily('next'));
  withQueryFlags(
    command(pool, 'compress [files...]', 'find a few samples that predict the full score, or shrink a collection'),
  )
    .requiredOption('--size <k>', 'how many samples to keep', wholeNumber)
    .option('--seed <n>', 'default: 0', wholeNumber)
    .option('--out <path>', 'default: subset-K.json, or none with --json; for a collection, a new folder')
    .option('--model <file>', 'for a collection: more ONNX models whose flip rates to keep; may be repeated', collect)
    .action(lazily('compress'));
  withReadFlags(command(pool, 'estimate <subset> [files...]', 'estimate full scores from results on a subset'))
    .option('--model <name>', 'the model, for a file that does not name it')
    .action(lazily('estimate'));
  withFileFlags(command(pool, 'privatize <votes>', "randomise votes on the voter's side"))
    .option('--epsilon <e>', 'the privacy cost of each vote; lower is more private', decimal)
    .option('--epsilons <file>', "a CSV of voter and epsilon, with the voters' own")
    .option('--out <file>', 'default: NAME.private.csv')
    .action(lazily('privatize'));
  command(pool, 'list', "show the pool's sources, tags and saved queries").action(lazily('list'));
  command(pool, 'remove', 'remove sources, models or saved queries')
    .option('--source <name>', 'with its samples, results and votes; may be repeated', collect)
    .option('--model <name>', 'its results and votes in every source; may be repeated', collect)
    .option('--query <name>', 'may be repeated', collect)
    .action(lazily('remove'));
}
