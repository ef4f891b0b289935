import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { UserError } from '../../core/errors.js';
import { errorCode } from '../../domains/files/bytes.js';

/** Replaces the file wholly or not at all. */
export async function writeOut(path: string, text: string): Promise<void> {
  const partial = `${path}.${process.pid}.part`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(partial, text);
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    throw new UserError(`Cannot write ${path} (${errorCode(error)}). Pass another --out.`);
  }
}
