import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeWhole } from '../compute/files.js';
import { UserError } from '../core/errors.js';

/** For a place that the user named with `flag`. */
export function cannotWrite(place: string, error: unknown, flag = '--out'): UserError {
  return new UserError(`Cannot write ${place} (${(error as NodeJS.ErrnoException).code}). Pass another ${flag}.`);
}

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
