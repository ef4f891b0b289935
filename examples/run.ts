// `npm run example -- NAME [--json] [--data PATH] [--set key=value]... [--report FILE]`
import { Command, CommanderError } from 'commander';
import { collect, EXIT } from '../client/commands/shared.js';
import { messageOf, UserError } from '../core/util/errors.js';
import { log } from '../system/terminal.js';
import { EXAMPLE_NAMES, prepareExample } from './prepare-example.js';
import { runAndShow } from './run-and-show.js';

interface Flags {
  json?: boolean;
  data?: string;
  set?: string[];
  report?: string;
}

async function runExample(name: string, { json, data, set, report = `${name}-report.html` }: Flags): Promise<void> {
  const { config, env } = await prepareExample(name, data);
  await runAndShow({ start: { config, set }, settings: env, json, report });
}

// npm runs a script in the package's folder, and the user's paths start from their own.
process.chdir(process.env.INIT_CWD ?? '.');
try {
  await new Command('npm run example --')
    .argument('<name>', EXAMPLE_NAMES.join(', '))
    .option('--json', "print the run's result as one JSON document")
    .option('--data <path>', "use this data, and not the example's own")
    .option('--set <key=value>', 'change a setting of the run; repeatable', collect)
    .option('--report <file>', 'where to write the HTML report (default: NAME-report.html)')
    .showHelpAfterError()
    .exitOverride()
    .action(runExample)
    .parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT.mistake;
  else {
    log(`Error: ${messageOf(error)}`);
    process.exitCode = error instanceof UserError ? EXIT.mistake : EXIT.failed;
  }
}
