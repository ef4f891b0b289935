// With the stack up: how soon `aeb start-run` shows progress, and whether a second run reads the data again.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { packagePath } from '../system/package.js';
import { goal, onFreshStack } from './harness.js';
import { DEMO, runOf, SHORT_ENDING, SMALL } from './speed/options.js';

/** Seconds from the command's start to its first progress line of each phase. */
async function firstLines(env: NodeJS.ProcessEnv): Promise<Record<string, number>> {
  const flags = ['search.queries=1500', ...SHORT_ENDING].flatMap((setting) => ['--set', setting]);
  const args = [packagePath('dist', 'client', 'bin.js'), 'start-run', '--model', SMALL.model, '--data', SMALL.data];
  const started = performance.now();
  const command = spawn(process.execPath, [...args, ...flags], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const seconds: Record<string, number> = {};
  createInterface(command.stderr).on('line', (line) => {
    const [, phase] = /^(\w+) \[/.exec(line) ?? [];
    if (phase) seconds[phase] ??= (performance.now() - started) / 1000;
  });
  const [code] = await once(command, 'close');
  if (code !== 0) throw new Error(`aeb start-run exited with ${code}.`);
  return seconds;
}

await onFreshStack(async (timed, client) => {
  const { env } = client.backend;
  // A run on other data shows that the worker is up.
  await timed(runOf(DEMO, 'first-progress', ['search.generations=1', ...SHORT_ENDING]));
  // Each ingest ends by writing its reference.
  const refs = join((await client.backend.store()).folder, 'refs');
  const ingests = (): string[] => readdirSync(refs).map((name) => `${name} ${statSync(join(refs, name)).mtimeMs}`);

  for (const [name, expected] of [
    ['first', 'some'],
    ['second', 'none'],
  ]) {
    const before = ingests();
    const { prepare, search } = await firstLines(env);
    const made = ingests().filter((each) => !before.includes(each)).length;
    const shown = `${prepare.toFixed(1)} s; the first generation's after ${search.toFixed(1)} s`;
    goal(`the ${name} run's first progress within 3 s`, shown, prepare <= 3);
    goal(`ingests of the ${name} run, ${expected}`, String(made), made > 0 === (expected === 'some'));
  }
});
