import { type Command, Option } from 'commander';
import { log } from '../../system/terminal.js';

export function addWorkerCommand(program: Command): void {
  program
    .command('worker')
    .description('run a worker in this terminal until Ctrl-C')
    .addOption(new Option('--queue <name>', 'serve only this task queue').choices(['evaluate', 'train']))
    .action(async ({ queue }: { queue?: string }) => {
      const { inspectStack, startStack } = await import('../stack/index.js');
      const { readSettings } = await import('../../activities/settings.js');
      const { exitAfter, runWorker } = await import('../../worker/worker.js');
      // It shares the local stack's artifacts and operators, and none of its other settings.
      const { AEB_ARTIFACTS, AEB_OPERATORS } = (await inspectStack()).workerSettings;
      const env = { AEB_ARTIFACTS, AEB_OPERATORS, ...process.env, ...(queue && { AEB_QUEUES: queue }) };
      const settings = readSettings(env);
      const stack = await startStack({ worker: false, log });
      await exitAfter(() => runWorker(stack, settings, env));
    });
}
