import { randomUUID } from 'node:crypto';
import { existsSync, readlinkSync } from 'node:fs';
import { mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { UserError } from '../core/util/errors.js';
import { sha256 } from '../core/util/hash.js';
import { diskFull, isDiskFull } from './store-errors.js';

const PID_NAMESPACE = '/proc/self/ns/pid';
/** Where a process id means the same process: containers that share a folder may share a host name too. */
const MACHINE = sha256(hostname() + (existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : '')).slice(0, 12);

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/**
 * Has `write` fill a temporary file in the store's folder, then flushes it and renames it to the path that `write` returns, so
 * that no reader meets half a file. With a null path nothing is kept.
 */
export async function writeAtomically<T>(
  folder: string,
  write: (temporary: string) => Promise<{ path: string | null; result: T }>,
): Promise<T> {
  const temporary = join(folder, 'tmp', `${MACHINE}-${process.pid}-${randomUUID()}`);
  try {
    await mkdir(dirname(temporary), { recursive: true });
    const { path, result } = await write(temporary);
    if (path === null) return result;
    const file = await open(temporary, 'r');
    await file.sync().finally(() => file.close());
    await mkdir(dirname(path), { recursive: true });
    await rename(temporary, path);
    return result;
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => {});
    if (isDiskFull(error)) throw diskFull(folder);
    const { code } = error as NodeJS.ErrnoException;
    if (code !== 'EROFS' && code !== 'ENOTDIR' && code !== 'EACCES') throw error;
    throw new UserError(
      `Cannot write to ${folder} (${code}). Make it a writable folder or set AEB_HOME, then start or retry the run.`,
    );
  }
}

/** Removes what killed processes of this machine were writing. It never fails, since nothing depends on it. */
export async function removeAbandonedWrites(folder: string): Promise<void> {
  for (const name of await readdir(join(folder, 'tmp')).catch(() => [])) {
    const [machine, pid] = name.split('-');
    if (machine === MACHINE && hasEnded(Number(pid))) await rm(join(folder, 'tmp', name)).catch(() => {});
  }
}
