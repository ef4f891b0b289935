import type { Command } from 'commander';
import { log, printJson } from '../../system/terminal.js';
import type { Service, Stack } from '../stack/index.js';
import { command, EXIT, type Flags } from './shared.js';

function describeService({ address, pid, managed }: Service): string {
  return [address, pid && `pid ${pid}`, managed && !pid && 'not running', !managed && 'external']
    .filter(Boolean)
    .join(', ');
}

/** Leaves out the database's URL, which holds its password. */
function printStack({ home, temporalAddress, uiUrl, services }: Stack, { json }: Flags): void {
  if (json) {
    printJson({ home, temporalAddress, uiUrl, services });
    return;
  }
  console.log(`The stack in ${home} is up.`);
  for (const [name, service] of Object.entries(services))
    console.log(`  ${name.padEnd(9)} ${describeService(service)}`);
  if (uiUrl) console.log(`Temporal's UI: ${uiUrl}`);
}

async function up(flags: Flags & { foreground?: boolean }): Promise<void> {
  if (flags.foreground) {
    const { runInForeground } = await import('../stack/foreground.js');
    return runInForeground({ env: process.env, log }, (stack) => printStack(stack, flags));
  }
  const { startStack } = await import('../stack/index.js');
  printStack(await startStack({ log }), flags);
}

async function down({ json }: Flags): Promise<void> {
  const { homeFolder } = await import('../../system/folders.js');
  const { stopStack } = await import('../stack/index.js');
  const home = homeFolder();
  const stopped = await stopStack({ log });
  if (json) printJson({ home, stopped });
  else console.log(stopped.length ? `Stopped. The data stays in ${home}.` : `Nothing was running in ${home}.`);
}

async function doctor({ json }: Flags): Promise<void> {
  const { diagnose } = await import('../stack/doctor.js');
  const checks = await diagnose();
  const ok = checks.every((check) => check.ok);
  if (json) printJson({ ok, checks });
  else
    for (const check of checks) console.log(`${check.ok ? 'ok  ' : 'FAIL'}  ${check.name.padEnd(17)} ${check.detail}`);
  if (!ok) process.exitCode = EXIT.failed;
}

export function addStackCommands(program: Command): void {
  command(program, 'up', 'start Temporal, Postgres and the worker, or whichever of them is not running')
    .option('--foreground', 'keep running, and stop the stack on SIGTERM (for a service manager)')
    .action(up);
  command(program, 'down', 'stop the local stack and keep its data').action(down);
  command(program, 'doctor', 'check this machine and the stack, and say how to fix each problem').action(doctor);
}
