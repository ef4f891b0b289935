import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, UserError } from '../../core/util/errors.js';
import { sha256 } from '../../core/util/hash.js';
import { cacheFolder } from '../folders.js';
import { provideCondaTool } from './conda-tool.js';
import { withLock } from './lock.js';
import { lastLines, runProgram } from './run.js';

/** Written last, so a folder without it is an interrupted install. */
const COMPLETE_MARKER = '.aeb-complete';

/** The folder depends on the packages, so a new version never changes programs that are running. */
function prefixOf(name: string, packages: readonly string[], env: NodeJS.ProcessEnv): string {
  const hash = sha256(packages.join('\n')).slice(0, 8);
  return join(cacheFolder(env), `${name}-${hash}`);
}

/** The prefix of an environment that is completely installed, else null. */
export function findEnvironment(
  name: string,
  packages: readonly string[],
  env: NodeJS.ProcessEnv = process.env,
): string | null {
  const prefix = prefixOf(name, packages, env);
  return existsSync(join(prefix, COMPLETE_MARKER)) ? prefix : null;
}

/** Installs conda-forge packages into the cache, once, and returns the prefix; programs are in its `bin`. */
export async function provideEnvironment(
  name: string,
  packages: readonly string[],
  log: (line: string) => void,
  env: NodeJS.ProcessEnv = process.env,
): Promise<string> {
  const prefix = prefixOf(name, packages, env);
  if (findEnvironment(name, packages, env)) return prefix;
  const cache = dirname(prefix);
  try {
    if (mkdirSync(cache, { recursive: true })) chmodSync(cache, 0o755);
    // One lock for the whole cache: its environments share one store of downloaded packages.
    await withLock(
      join(cache, 'install'),
      async () => {
        if (!findEnvironment(name, packages, env)) await install(name, prefix, packages, log, env);
      },
      () => log(`Waiting to install ${name} until another install has finished...`),
    );
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new UserError(`Cannot install into ${cache}: ${messageOf(error)}. Set AEB_CACHE to a folder you can write.`);
  }
  return prefix;
}

async function install(
  name: string,
  prefix: string,
  packages: readonly string[],
  log: (line: string) => void,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const tool = await provideCondaTool(log, env);
  log(`Installing ${name} from conda-forge into ${prefix} (first use only)...`);
  rmSync(prefix, { recursive: true, force: true });
  const store = join(dirname(prefix), 'conda');
  const create = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  // Under root, Postgres runs as `nobody`, who must be able to read the programs whatever root's umask is.
  const { ok, output } = await runProgram(
    '/bin/sh',
    ['-c', 'umask 022; exec "$@"', 'sh', tool, ...create, ...packages],
    {
      env: { ...env, MAMBA_ROOT_PREFIX: store, CONDA_PKGS_DIRS: join(store, 'pkgs') },
    },
  );
  if (!ok) {
    throw new Error(
      `Could not install ${packages.join(', ')} from conda-forge. Check the network, the proxy settings and the ` +
        `free disk space, then try again. ${tool} said:\n${lastLines(output, 12)}`,
    );
  }
  writeFileSync(join(prefix, COMPLETE_MARKER), `${packages.join('\n')}\n`);
}
