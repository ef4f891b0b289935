import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { LIMITS } from '../core/config/limits.js';
import { explainFileError } from './bytes.js';

interface FolderEntry {
  name: string;
  isFolder: boolean;
}

const JUNK = /^(\.|__MACOSX$|__pycache__$|@eaDir$|\$RECYCLE\.BIN$|lost\+found$|Thumbs\.db$|desktop\.ini$)/i;

/** Code point order, as Python's `sorted`: the same in every locale. */
export function compareText(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** A run lists its data many times. A folder's time tells of a change only once the clock has moved on from the last. */
const SETTLED_MS = 3000;
const listings = new LRUCache<string, { stamp: string; entries: FolderEntry[] }>({
  maxSize: 2 * LIMITS.samples,
  sizeCalculation: ({ entries }) => entries.length + 1,
});

/** A folder's entries in text order, without hidden and system files. A broken link counts as a file. */
export async function listFolder(folder: string): Promise<readonly FolderEntry[]> {
  const stats = await stat(folder).catch((error: unknown) => Promise.reject(explainFileError(folder, error)));
  const stamp = `${stats.dev} ${stats.ino} ${stats.mtimeMs} ${stats.ctimeMs}`;
  const kept = listings.get(folder);
  if (kept?.stamp === stamp) return kept.entries;
  const isSettled = Date.now() - stats.ctimeMs > SETTLED_MS;
  const { entries, hasLinks } = await readFolder(folder);
  // What a link leads to can change without its folder.
  if (isSettled && !hasLinks) listings.set(folder, { stamp, entries });
  return entries;
}

async function readFolder(folder: string): Promise<{ entries: FolderEntry[]; hasLinks: boolean }> {
  const found = await readdir(folder, { withFileTypes: true }).catch((error: unknown) =>
    Promise.reject(explainFileError(folder, error)),
  );
  const entries: FolderEntry[] = [];
  for (const entry of found) {
    if (JUNK.test(entry.name)) continue;
    const target = entry.isSymbolicLink() ? await stat(join(folder, entry.name)).catch(() => entry) : entry;
    entries.push({ name: entry.name, isFolder: target.isDirectory() });
  }
  entries.sort((a, b) => compareText(a.name, b.name));
  return { entries, hasLinks: found.some((entry) => entry.isSymbolicLink()) };
}

export async function listSubfolders(folder: string): Promise<string[]> {
  return (await listFolder(folder)).flatMap(({ name, isFolder }) => (isFolder ? name : []));
}

/** Empty where the folder cannot be listed, which the one around a user's data need not allow. */
export async function listFiles(folder: string): Promise<string[]> {
  return (await listFolder(folder).catch(() => [])).flatMap(({ name, isFolder }) => (isFolder ? [] : name));
}

/** Files that follow each other in one folder. */
export interface FileRun {
  /** Empty, or a relative path that ends with `/`. */
  within: string;
  names: string[];
}

/** Every file below a folder, many at a time. Links are followed, except back into an ancestor. */
export async function* walkRuns(
  folder: string,
  within = '',
  ancestors: readonly string[] = [],
): AsyncGenerator<FileRun> {
  const real = await realpath(folder);
  if (ancestors.includes(real)) return;
  let names: string[] = [];
  for (const { name, isFolder } of await listFolder(folder)) {
    if (!isFolder) {
      names.push(name);
      continue;
    }
    yield { within, names };
    names = [];
    yield* walkRuns(join(folder, name), `${within}${name}/`, [...ancestors, real]);
  }
  yield { within, names };
}

/** The same one by one, each as a relative path with `/`. */
export async function* walkFiles(folder: string): AsyncGenerator<string> {
  for await (const { within, names } of walkRuns(folder)) for (const name of names) yield within + name;
}

/** The path of the first of these files that the folder has, in any letter case. */
export async function findFile(folder: string, names: readonly string[]): Promise<string | undefined> {
  const files = await listFiles(folder);
  const [match] = names.flatMap((name) => files.filter((file) => file.toLowerCase() === name.toLowerCase()));
  return match && join(folder, match);
}
