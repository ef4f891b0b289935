import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { CommonResult } from '../core/result/common.js';
import { UserError } from '../core/util/errors.js';
import { intoNewFolder } from '../system/output-files.js';

export interface Exported {
  folder: string;
  challenges: number;
  /** The samples or tasks of the challenges. */
  changed: number;
  /** The clean samples, or the tasks of the survey. */
  originals: number;
  /** Only in a collection of tasks: the lines of samples.jsonl. */
  questions?: number;
}

/** Writes a file at any depth of a folder that is being filled. */
export async function writeBelow(folder: string, name: string, content: string | Uint8Array): Promise<void> {
  await mkdir(dirname(join(folder, name)), { recursive: true });
  await writeFile(join(folder, name), content);
}

/** Has `write` fill a new folder with a run's collection, wholly or not at all. */
export async function exportInto(
  out: string,
  { runId, status, challenges }: CommonResult,
  write: (folder: string) => Promise<Omit<Exported, 'folder'>>,
): Promise<Exported> {
  if (challenges.length === 0) {
    throw new UserError(
      `The run ${runId} is ${status} and has no confirmed challenge to export. "aeb status" tells more.`,
    );
  }
  const folder = resolve(out);
  return { folder, ...(await intoNewFolder(folder, write)) };
}
