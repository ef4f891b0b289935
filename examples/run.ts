// `npm run example -- NAME [--json] [--data PATH] [--set key=value]... [--report FILE]`
import { existsSync, readdirSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Command, CommanderError } from 'commander';
import { collect, EXIT } from '../client/commands/shared.js';
import { log } from '../client/terminal/text.js';
import { cacheFolder } from '../compute/folders.js';
import { packagePath } from '../compute/package.js';
import { providePython } from '../compute/programs/python.js';
import { lastLines, runProgram } from '../compute/programs/run.js';
import { suggest } from '../core/config-check.js';
import { messageOf, UserError } from '../core/errors.js';
import type { PrepareExample } from './example.js';
import { runAndShow } from './run-and-show.js';

interface Flags {
  json?: boolean;
  data?: string;
  set?: string[];
  report?: string;
}

const NAMES = readdirSync(import.meta.dirname).filter((name) => existsSync(join(import.meta.dirname, name, 'example.js')));

async function python(script: string, args: string[]): Promise<void> {
  const env = { ...process.env, PYTHONDONTWRITEBYTECODE: '1' };
  const { ok, output } = await runProgram(await providePython(log), [packagePath(script), ...args], { env });
  if (!ok) throw new Error(`${script} failed: ${lastLines(output, 8)}`);
}

async function runExample(name: string, { json, data, set, report = `${name}-report.html` }: Flags): Promise<void> {
  if (!NAMES.includes(name)) throw new UserError(`There is no example "${name}". ${suggest(name, NAMES)}`);
  if (data !== undefined && !existsSync(data)) throw new UserError(`${data} does not exist. Check the path of --data.`);
  const folder = join(cacheFolder(), 'examples', name);
  await mkdir(folder, { recursive: true });
  const { prepare }: { prepare: PrepareExample } = await import(`./${name}/example.js`);
  const { config, env } = await prepare({ folder, data: data && resolve(data), log, python });
  await runAndShow({ start: { config, set }, settings: env, json, report });
}

// npm runs a script in the package's folder, and the user's paths start from their own.
process.chdir(process.env.INIT_CWD ?? '.');
try {
  await new Command('npm run example --')
    .argument('<name>', NAMES.join(', '))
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
