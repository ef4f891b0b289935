#!/usr/bin/env node
import { CommanderError } from 'commander';
import { messageOf, UserError } from '../core/util/errors.js';
import { withoutQuery } from '../db/outage.js';
import { log, printJson } from '../system/terminal.js';
import { createProgram } from './commands/index.js';
import { EXIT } from './commands/shared.js';

// `npm run client` moves to the clone's root, and the user's paths are relative to where they typed it.
if (process.env.npm_lifecycle_event === 'client' && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit());

try {
  await createProgram().parseAsync();
} catch (error) {
  const isUserError = error instanceof UserError || error instanceof CommanderError;
  const cause = withoutQuery(error);
  // Commander has printed its own message or help.
  if (!(error instanceof CommanderError)) log(`Error: ${messageOf(cause)}`);
  if (!isUserError && process.env.AEB_DEBUG) console.error(cause);
  process.exitCode =
    error instanceof CommanderError && error.exitCode === 0 ? 0 : isUserError ? EXIT.mistake : EXIT.failed;
  if (process.exitCode && process.argv.includes('--json'))
    printJson({ error: { message: messageOf(cause), isUserError } });
}
