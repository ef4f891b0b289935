import type { Command } from 'commander';
import type { Repaired } from '../../activities/run/repair.js';
import type { AugmentOptions } from '../../collections/augment/index.js';
import { isOpen } from '../../core/run/run.js';
import type { RunState, RunSummary } from '../../core/run/state.js';
import { count } from '../../core/util/format.js';
import { log, output, table } from '../../system/terminal.js';
import { noteLine, progressLine } from '../progress.js';
import type { RunHandle } from '../run-handle.js';
import {
  type ConfigFlags,
  collect,
  command,
  configSource,
  EXIT,
  type Flags,
  follow,
  printAnswer,
  reportEnding,
  wholeNumber,
  withClient,
  withConfigFlags,
} from './shared.js';

function describeState(state: RunState): string {
  const { runId, status, generations, queries, error, notes } = state;
  return [
    ...notes.map(noteLine),
    `The run ${runId} is ${status}, with ${count(generations)} generations and ${count(queries)} queries done.`,
    ...(isOpen(status) ? [progressLine(state)] : []),
    ...(error ? [`Error: ${error.message}`] : []),
  ].join('\n');
}

function describeRuns(runs: RunSummary[]): string {
  if (runs.length === 0) return 'There are no runs yet. "aeb start-run" starts one.';
  return table([
    ['id', 'status', 'started', 'name'],
    ...runs.map((run) => [run.runId, run.status, run.startedAt.slice(0, 19), run.name]),
  ]);
}

function describeRepair({ mended, lost }: Repaired): string {
  if (mended.length + lost.length === 0) return 'All artifacts of the run are whole.';
  const fix = `Put the run's model and data back where they were and repair again, or restore these from a backup:`;
  return [`Artifacts made again: ${count(mended.length)}.`, ...(lost.length > 0 ? [fix, ...lost] : [])].join('\n');
}

/** A command that takes a run's id. */
export function runCommand<F extends Flags>(
  program: Command,
  name: string,
  description: string,
  act: (run: RunHandle, flags: F) => Promise<void>,
): Command {
  return command(program, `${name} <id>`, description).action((id: string, flags: F) =>
    withClient((client) => act(client.run(id), flags)),
  );
}

function addLifecycleCommands(program: Command): void {
  const actions = [
    ['pause', 'paused', 'stop work on a run until it is resumed'],
    ['resume', 'running', 'let a paused run go on'],
    ['cancel', 'cancelled', 'end a run and keep what it has found'],
  ] as const;
  for (const [action, wanted, description] of actions) {
    runCommand(program, action, description, async (run, flags) =>
      output(flags, await run[action](), ({ runId, status }) => {
        const pending =
          status !== wanted && isOpen(status) ? ` It will be ${wanted} as soon as a worker takes the request.` : '';
        return `The run ${runId} is ${status}.${pending}`;
      }),
    );
  }
  runCommand<Flags & { takeOver?: boolean }>(
    program,
    'retry',
    'take a failed or cancelled run on from its last stored result',
    async (run, flags) => {
      await run.retry(flags);
      await follow(run, flags);
    },
  )
    .option('--detach', 'return at once')
    .option('--take-over', 'go on here with an open run whose Temporal is gone');
}

export function addRunCommands(program: Command): void {
  withConfigFlags(
    command(program, 'start-run [config]', 'search for the changes that break a model, and follow the run'),
  )
    .option('--id <id>', "the run's id")
    .option('--detach', 'return once the run has started')
    .action((config: string | undefined, flags: ConfigFlags) =>
      withClient(async (client) => {
        const run = await client.start({ ...configSource(config, flags), id: flags.id });
        log(`Started the run ${run.id}. It goes on if you press Ctrl-C.`);
        await follow(run, flags);
      }),
    );
  runCommand(program, 'status', 'say where a run stands', async (run, flags) =>
    output(flags, await run.status(), describeState),
  );
  runCommand(program, 'watch', "show a run's progress until it ends", follow);
  runCommand(program, 'wait', 'wait quietly until a run ends, and print its result', async (run, flags) => {
    await run.wait();
    await reportEnding(run, flags);
  });
  runCommand(program, 'result', "print a run's findings", async (run, flags) => {
    const { result, text } = await run.findings();
    output(flags, result, () => text() + (result.error ? `\n\nError: ${result.error.message}` : ''));
  });
  runCommand<Flags & { out: string }>(program, 'export', "save a run's challenges as a data set", async (run, flags) =>
    output(flags, await run.export(flags.out), ({ folder, challenges, changed, originals, questions }) =>
      questions === undefined
        ? `Wrote ${challenges} challenges to ${folder}: ${count(changed)} changed samples and ${count(originals)} originals.`
        : `Wrote ${challenges} challenges to ${folder}: ${count(changed)} tasks, and ${count(originals)} of the survey. samples.jsonl has the ${count(questions)} that other harnesses can run.`,
    ),
  ).requiredOption('--out <folder>', 'a new or empty folder');
  runCommand<Flags & { out: string }>(program, 'flips', "save a per-sample run's flips", async (run, flags) =>
    output(flags, await run.exportFlips(flags.out), ({ folder, flips }) => `Wrote ${count(flips)} flips to ${folder}.`),
  ).requiredOption('--out <folder>', 'a new or empty folder');
  runCommand<Flags & AugmentOptions & { out: string }>(
    program,
    'augment',
    'write a hardened training set for your own trainer',
    async (run, flags) => {
      const { describeAugmented } = await import('../../collections/summary/terminal.js');
      output(flags, await run.augment(flags.out, flags), describeAugmented);
    },
  )
    .requiredOption('--out <folder>', 'a new or empty folder')
    .option('--data <path>', "the training data (default: the run's data.train); may be repeated", collect)
    .option('--copies <n>', 'changed copies of each sample (default: 2)', wholeNumber)
    .option('--seed <n>', "another seed gives other copies (default: the run's)", wholeNumber);
  runCommand(program, 'repair', "check a run's stored files, and make damaged ones again", async (run, flags) => {
    const repaired = await run.repair();
    output(flags, repaired, describeRepair);
    if (repaired.lost.length > 0) process.exitCode = EXIT.failed;
  });
  command(program, 'list', 'list the runs, the latest first')
    .option('--limit <n>', 'how many at most', wholeNumber, 100)
    .action((flags: Flags & { limit: number }) => printAnswer(flags, (client) => client.list(flags), describeRuns));
  addLifecycleCommands(program);
}
