import { realpath, stat } from 'node:fs/promises';
import { join, posix, sep, win32 } from 'node:path';
import { UserError } from '../core/util/errors.js';

export const COLLECTION_FILE = 'collection.json';

/** Hugging Face's cache keeps a repository's files in `blobs`, and links to them from `snapshots/REVISION`. */
const HUB_SNAPSHOT = /^(.*[\\/](?:models|datasets|spaces)--[^\\/]+)[\\/]snapshots[\\/]/;

/** A relative path with `/`, or null for one that is absolute on any system or climbs out of its folder. */
export function relativeName(written: string): string | null {
  const name = posix.normalize(written.replaceAll('\\', '/'));
  return win32.parse(name).root || name.split('/')[0] === '..' ? null : name;
}

/**
 * The real path of what a file from elsewhere names within `folder`, or null if the name or a link on its way leads
 * out. Links may also lead into the `others`. A path to nothing is returned as it is named.
 */
export async function pathInside(folder: string, written: string, others: string[] = []): Promise<string | null> {
  const name = relativeName(written);
  if (name === null) return null;
  const root = await realpath(folder);
  const path = await realpath(join(root, name)).catch(() => join(root, name));
  const repository = HUB_SNAPSHOT.exec(root)?.[1];
  const homes = [root, ...others, ...(repository ? [join(repository, 'blobs')] : [])];
  return homes.some((home) => join(path, sep).startsWith(join(home, sep))) ? path : null;
}

/** The real path of a file that a collection names. Collections are passed around, so none may point elsewhere. */
export async function fileInside(folder: string, name: string): Promise<string> {
  const path = await pathInside(folder, name);
  if (path === null) {
    throw new UserError(
      `"${name}" leads outside the collection ${folder}. Put the file itself inside the folder, not a link to it.`,
    );
  }
  if ((await stat(path).catch(() => null))?.isFile()) return path;
  throw new UserError(`The collection ${folder} lacks the file ${name}. Copy the whole folder, or export it again.`);
}
