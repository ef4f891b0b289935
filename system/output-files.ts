import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { LIMITS } from '../core/config/limits.js';
import { UserError } from '../core/util/errors.js';
import { writeWhole } from './files.js';
import type { OutputKind } from './output-kinds.js';

/** For a place that the user named with `flag`. */
export function cannotWrite(place: string, error: unknown, flag = '--out'): UserError {
  return new UserError(`Cannot write ${place} (${(error as NodeJS.ErrnoException).code}). Pass another ${flag}.`);
}

/** The absolute path of a file that the user named, or of `usualName` in a folder that they named. */
export async function outputPath(out: string, usualName: string): Promise<string> {
  const isFolder = out.endsWith('/') || (await stat(out).catch(() => null))?.isDirectory();
  return isFolder ? resolve(out, usualName) : resolve(out);
}

/** Refuses a path that holds anything but an earlier output of this kind. Call it before the work, too. */
export async function checkReplaceable(path: string, kind: OutputKind, flag = '--out'): Promise<void> {
  const present = await stat(path).catch(() => null);
  if (present?.isDirectory()) throw new UserError(`${path} is a folder. Pass a file as ${flag}.`);
  // An empty file, a pipe or a terminal has nothing to lose.
  if (!present?.isFile() || present.size === 0) return;
  const bytes = present.size <= LIMITS.jsonBytes && (await readFile(path).catch(() => null));
  if (bytes && kind.isOwn(bytes.toString())) return;
  throw new UserError(
    `${path} exists, and is not ${kind.name} as aeb wrote it. Pass another ${flag}, or remove that file first.`,
  );
}

/** Writes a file that the user named. It is written in place, as it may be a link or a pipe. */
export async function writeOwn(
  path: string,
  content: string | Uint8Array,
  kind: OutputKind,
  flag = '--out',
): Promise<void> {
  await checkReplaceable(path, kind, flag);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  } catch (error) {
    throw cannotWrite(path, error, flag);
  }
}

/** For a file whose earlier content the caller has read and carried over. */
export function writeOut(path: string, text: string): Promise<void> {
  return writeWhole(path, (part) => writeFile(part, text)).catch((error) => Promise.reject(cannotWrite(path, error)));
}

/** Fills a new or empty folder, wholly or not at all. */
export async function intoNewFolder<T>(folder: string, write: (partial: string) => Promise<T>): Promise<T> {
  const unusable = (error: unknown): never => {
    throw cannotWrite(`the folder ${folder}`, error);
  };
  const present = await readdir(folder).catch((error: NodeJS.ErrnoException) =>
    error.code === 'ENOENT' ? [] : unusable(error),
  );
  if (present.length > 0)
    throw new UserError(`${folder} is not empty. Pass a new folder as --out, or remove this one first.`);
  await mkdir(folder, { recursive: true }).catch(unusable);
  const partial = await mkdtemp(join(folder, '.partial-')).catch(unusable);
  try {
    const written = await write(partial);
    for (const name of await readdir(partial)) await rename(join(partial, name), join(folder, name));
    return written;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}
